package llcprobe

import (
	"bytes"
	"context"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"nvvmgen/gen/llvmir"
	"nvvmgen/gen/nvvm"
	"nvvmgen/gen/ptx"
	"nvvmgen/gen/toolchain"
)

// minBatchSize is a number of functions that is negligible beside llc's startup.
// A function takes about 50 microseconds, startup 20 milliseconds, and every rejection ends the process.
const minBatchSize = 32

type compileTarget struct {
	subtarget  ptx.Subtarget
	addressing nvvm.Addressing
}

// compileProbes compiles each probe for target, and records the result in it.
func (r *prober) compileProbes(ctx context.Context, target compileTarget, probes []*probe) error {
	workerCount := min(runtime.GOMAXPROCS(0), (len(probes)+3)/4)
	return r.pool.RunJobs(ctx, workerCount, func(ctx context.Context, worker int) error {
		// Adjacent probes fail together, so round-robin assignment balances the load.
		var assigned []*probe
		for i := worker; i < len(probes); i += workerCount {
			if probes[i].isLastRunSelected = false; !probes[i].isMalformed {
				assigned = append(assigned, probes[i])
			}
		}
		// llc parses its whole input before it fails, so batchSize follows the distance between failures.
		batchSize := len(assigned)
		return toolchain.IsolateFailures(ctx, assigned, func(ctx context.Context, pending []*probe) (undecided []*probe, err error) {
			batch := pending[:min(batchSize, len(pending))]
			result, err := r.runLlc(ctx, target, batch)
			if err != nil {
				return nil, err
			}
			bodies, failed := parseFunctions(string(result.Stdout)), parseFailedFunctions(result.Stderr)
			if result.ExitCode != 0 && !slices.ContainsFunc(batch, func(p *probe) bool { return failed[p.name] }) {
				if batchSize = len(batch) / 2; batchSize > 0 {
					return pending, nil
				}
				failed[batch[0].name], batch[0].isMalformed = true, true
			}
			batchSize = min(8*batchSize, len(probes))
			for i, p := range batch {
				switch {
				case failed[p.name]:
					p.recordRejection(target, result.Stderr)
					batchSize = max(minBatchSize, 4*i)
				case bodies[p.name] != "":
					p.recordSelection(target, bodies[p.name])
				case result.ExitCode != 0:
					// llc did not reach it, or aborted before it flushed the output.
					undecided = append(undecided, p)
				}
			}
			return append(undecided, pending[len(batch):]...), nil
		})
	})
}

var getFailedFunctionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:on function '@|error: .*?in function '?)(f\d+)\b`)
})

// parseFailedFunctions returns the functions in which llc aborted or reported an
// error. It continues after such an error, and prints invalid code for the function.
func parseFailedFunctions(stderr string) map[string]bool {
	failed := map[string]bool{}
	for _, match := range getFailedFunctionPattern().FindAllStringSubmatch(stderr, -1) {
		failed[match[1]] = true
	}
	return failed
}

func (r *prober) runLlc(ctx context.Context, target compileTarget, batch []*probe) (toolchain.Result, error) {
	var module bytes.Buffer
	declared := map[string]bool{}
	for _, p := range batch {
		if !declared[p.declaration] {
			declared[p.declaration] = true
			module.WriteString(p.declaration)
		}
		module.WriteString(p.function)
	}
	return r.llc.RunCommand(ctx, module.Bytes(), append(llvmir.BuildLlcArgs(target.subtarget, target.addressing), "-O0", "-disable-verify")...)
}

// parseFunctions returns the body of each complete function in llc's output, by name.
func parseFunctions(output string) map[string]string {
	bodies := map[string]string{}
	for function := range strings.SplitSeq(output, "// -- Begin function ") {
		name, rest, _ := strings.Cut(function, "\n")
		_, body, _ := strings.Cut(rest, "// %bb.0:")
		if body, _, isComplete := strings.Cut(body, "// -- End function"); isComplete {
			bodies[name] = body
		}
	}
	return bodies
}
