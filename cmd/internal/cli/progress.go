package cli

import (
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/onepass/onepass/pipeline"
)

// progressBar shows one phase at a time on standard error.
type progressBar struct {
	mutex sync.Mutex
	// next is when to draw again. A run that ends before the first time shows no bar.
	next  time.Time
	phase string
	bar   *progressbar.ProgressBar
}

// onTerminal returns the function that moves the bar, or nil if nobody is watching.
func (p *progressBar) onTerminal() func(pipeline.Progress) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil
	}
	p.next = time.Now().Add(300 * time.Millisecond)
	return p.show
}

func (p *progressBar) show(progress pipeline.Progress) {
	if !p.mutex.TryLock() {
		return // No thread waits for the terminal.
	}
	defer p.mutex.Unlock()
	if time.Now().Before(p.next) {
		return
	}
	p.next = time.Now().Add(100 * time.Millisecond)
	if p.phase != progress.Phase {
		p.clear()
		p.phase, p.bar = progress.Phase, progressbar.NewOptions64(progress.Total,
			progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(progress.Phase),
			progressbar.OptionShowBytes(progress.Total < 0), progressbar.OptionSetWidth(30), progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetSpinnerChangeInterval(0))
	}
	if progress.Total >= 0 {
		progress.Done = min(progress.Done, progress.Total)
	}
	_ = p.bar.Set64(progress.Done)
}

func (p *progressBar) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
