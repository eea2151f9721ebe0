package node

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/onepass/onepass/ops"
	"github.com/onepass/onepass/ops/link"
)

var (
	upMetric        = prometheus.NewDesc("gvbsvc_up", "1 if the manager can read its store.", nil, nil)
	problemsMetric  = prometheus.NewDesc("gvbsvc_problems", "The problems that gvbsvc status lists.", []string{"kind"}, nil)
	runningMetric   = serviceMetric("running", "1 if the service has an unfinished run.")
	queuedMetric    = serviceMetric("queued_files", "The files in the service's activation queue.")
	exitCodeMetric  = serviceMetric("last_exit_code", "The exit code of the service's last run.")
	publishedMetric = serviceMetric("last_published_timestamp_seconds", "When the service last published a run.")
)

func serviceMetric(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("gvbsvc_service_"+name, help, []string{"service"}, nil)
}

// metrics counts outcomes as the manager logs them, and reads all else from the store at each scrape.
type metrics struct {
	runs    *prometheus.CounterVec
	seconds *prometheus.SummaryVec
	// site is nil while the manager's server is down.
	site atomic.Pointer[link.Exchange]
}

func newMetrics() *metrics {
	return &metrics{
		runs:    prometheus.NewCounterVec(prometheus.CounterOpts{Name: "gvbsvc_runs_total", Help: "The runs that have ended."}, []string{"service", "outcome"}),
		seconds: prometheus.NewSummaryVec(prometheus.SummaryOpts{Name: "gvbsvc_run_duration_seconds", Help: "How long they took."}, []string{"service"}),
	}
}

func (m *metrics) count(o *ops.Outcome) {
	m.runs.WithLabelValues(o.Run.Service, o.Status()).Inc()
	m.seconds.WithLabelValues(o.Run.Service).Observe(o.Duration().Seconds())
}

// Describe names nothing, which lets Collect give whatever it finds.
func (*metrics) Describe(chan<- *prometheus.Desc) {}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	gauge := func(metric *prometheus.Desc, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(metric, prometheus.GaugeValue, float64(value), labels...)
	}
	health := m.health()
	if health == nil {
		gauge(upMetric, 0)
		return
	}
	gauge(upMetric, 1)
	problems := map[ops.ProblemKind]int64{ops.Down: 0, ops.Failed: 0, ops.Overdue: 0, ops.Stuck: 0}
	for _, problem := range health.Problems {
		problems[problem.Kind]++
	}
	for kind, count := range problems {
		gauge(problemsMetric, count, string(kind))
	}
	for _, s := range health.Services {
		var running int64
		if s.Current != nil {
			running = 1
		}
		gauge(runningMetric, running, s.Name)
		gauge(queuedMetric, int64(len(s.Queue)), s.Name)
		if s.Last != nil {
			gauge(exitCodeMetric, int64(s.Last.ExitCode), s.Name)
		}
		if s.LastPublished != nil {
			gauge(publishedMetric, s.LastPublished.Ended.Unix(), s.Name)
		}
	}
}

// health returns nil if the store cannot be read.
func (m *metrics) health() *ops.Health {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if site := m.site.Load(); site != nil {
		if health, err := site.Health(ctx, ops.DefaultPatience); err == nil {
			return health
		}
	}
	return nil
}

// serve returns the server to close, whose Addr has the port that it got.
func (m *metrics) serve(address string) (*http.Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, ops.Refused(fmt.Errorf("--metrics: %w", err))
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(m, m.runs, m.seconds, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	server := &http.Server{Addr: listener.Addr().String(), Handler: routes, ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // It returns when it is closed.
	return server, nil
}
