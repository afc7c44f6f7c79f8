// Package templates embeds the syntax of the generated files. A template takes
// typed data and makes no decision about it.
package templates

import (
	"bytes"
	"embed"
	"sync"
	"text/template"
)

//go:embed *.tmpl
var files embed.FS

// Template is a template for data of type T. It is parsed on first use.
type Template[T any] struct {
	parse func() *template.Template
}

// NewTemplate returns the template that is the whole of file.
func NewTemplate[T any](file string) Template[T] { return NewBlock[T](file, file) }

// NewBlock returns the template that file defines with name.
func NewBlock[T any](file, name string) Template[T] {
	return Template[T]{sync.OnceValue(func() *template.Template { return template.Must(template.ParseFS(files, file)).Lookup(name) })}
}

// WriteText executes the template into buffer. It panics if the
// template does not match T, which no input can cause.
func (t Template[T]) WriteText(buffer *bytes.Buffer, data T) {
	if err := t.parse().Execute(buffer, data); err != nil {
		panic(err)
	}
}

// RenderText returns the output of WriteText.
func (t Template[T]) RenderText(data T) []byte {
	var buffer bytes.Buffer
	t.WriteText(&buffer, data)
	return buffer.Bytes()
}
