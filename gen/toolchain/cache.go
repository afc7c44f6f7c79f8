package toolchain

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/gob"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// CacheVariable is the environment variable that holds the cache's directory, or "off".
const CacheVariable = "NVVMGEN_CACHE"

// DefaultCacheSize is the size in bytes to which TrimEntries reduces a cache.
const DefaultCacheSize = 256 << 20

// Cache stores the results of tool runs in a directory, one file for each. It is
// only an optimization, so it treats every I/O error and invalid entry as a miss.
// Several processes can share the directory.
type Cache struct {
	Directory string
	// MaxSize bounds the total size of the entries after TrimEntries, in bytes.
	MaxSize int64

	// identities maps a tool's path to a func() (string, error) that identifies it once.
	identities sync.Map
	hasGrown   atomic.Bool
}

// OpenCache returns the cache that $NVVMGEN_CACHE selects, by default the one in
// the user's cache directory. It returns nil if caching is disabled.
func OpenCache() *Cache {
	directory := os.Getenv(CacheVariable)
	if base, err := os.UserCacheDir(); directory == "" && err == nil {
		directory = filepath.Join(base, "nvvmgen")
	}
	if directory == "" || directory == "off" {
		return nil
	}
	return &Cache{Directory: directory, MaxSize: DefaultCacheSize}
}

type cacheContextKey struct{}

// WithCache returns a context in which ptxas and LLVM's tools use cache, which can be nil.
func WithCache(ctx context.Context, cache *Cache) context.Context {
	return context.WithValue(ctx, cacheContextKey{}, cache)
}

// cacheEntry is stored with gob inside gzip, whose checksum detects corruption and truncation.
type cacheEntry struct {
	Key    string
	Result Result
}

const entrySuffix = ".nvvmgen-run"

func (c *Cache) loadResult(key string) (Result, bool) {
	path := filepath.Join(c.Directory, key+entrySuffix)
	// Opening a FIFO would block.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return Result{}, false
	}
	compressed, _ := os.ReadFile(path)
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return Result{}, false
	}
	var entry cacheEntry
	if encoded, err := io.ReadAll(reader); err != nil || gob.NewDecoder(bytes.NewReader(encoded)).Decode(&entry) != nil || entry.Key != key {
		return Result{}, false
	}
	// The modification time is the time of the last use.
	_ = os.Chtimes(path, time.Time{}, time.Now())
	return entry.Result, true
}

func (c *Cache) storeResult(key string, result Result) {
	_ = os.MkdirAll(c.Directory, 0o700)
	file, err := os.CreateTemp(c.Directory, key+entrySuffix+"*")
	if err != nil {
		return
	}
	defer os.Remove(file.Name())
	defer file.Close()
	writer, _ := gzip.NewWriterLevel(file, gzip.BestSpeed)
	if gob.NewEncoder(writer).Encode(cacheEntry{key, result}) == nil && writer.Close() == nil && file.Close() == nil {
		_ = os.Rename(file.Name(), filepath.Join(c.Directory, key+entrySuffix))
		c.hasGrown.Store(true)
	}
}

// TrimEntries removes the least recently used entries beyond MaxSize, if this
// process has stored any. It never removes a file that is not an entry. c can be nil.
func (c *Cache) TrimEntries() {
	if c == nil || !c.hasGrown.Load() {
		return
	}
	// The digits are those of a temporary file, which a killed process can leave.
	entryName := regexp.MustCompile(`^[0-9a-f]{64}` + regexp.QuoteMeta(entrySuffix) + `\d*$`)
	listing, _ := os.ReadDir(c.Directory)
	var entries []fs.FileInfo
	for _, file := range listing {
		if info, err := file.Info(); err == nil && entryName.MatchString(file.Name()) {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	const blockSize = 4096
	var totalSize int64
	for _, entry := range entries {
		if totalSize += max(entry.Size(), blockSize); totalSize > c.MaxSize {
			_ = os.Remove(filepath.Join(c.Directory, entry.Name()))
		}
	}
}
