//go:build system

package bucket

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/onepass/onepass/store"
)

// meddler stands between a storage and the real server. It may answer a request itself, or pass it on.
type meddler func(w http.ResponseWriter, r *http.Request, server http.Handler)

// realS3 returns a storage that reaches the test server directly, another that goes by way of a meddler, and a new URL to write under.
func realS3(t *testing.T, meddle meddler) (direct, meddled fixture, root string) {
	if root = os.Getenv("ONEPASS_TEST_S3"); root == "" {
		t.Skip("ONEPASS_TEST_S3 names no bucket; .ci/s3 starts one")
	}
	connect := func() fixture {
		f := fixture{T: t, Storage: New()}
		_, err := f.locate(t.Context(), root)
		f.must(err)
		t.Cleanup(f.Close)
		return f
	}
	direct = connect()
	endpoint, err := url.Parse(os.Getenv("AWS_ENDPOINT_URL"))
	direct.must(err)
	server := httputil.NewSingleHostReverseProxy(endpoint)
	server.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { meddle(w, r, server) }))
	t.Cleanup(proxy.Close)
	t.Setenv("AWS_ENDPOINT_URL", proxy.URL)
	return direct, connect(), root + "/" + rand.Text()
}

func noise(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.Read(content)
	return content
}

// sendHalf answers with the headers, and half of the body.
func sendHalf(w http.ResponseWriter, r *http.Request, server http.Handler) {
	whole := httptest.NewRecorder()
	server.ServeHTTP(whole, r)
	for name, values := range whole.Header() {
		w.Header()[name] = values
	}
	w.WriteHeader(whole.Code)
	_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
	w.(http.Flusher).Flush()
}

func TestReadsOutlastPassingFaults(t *testing.T) {
	for name, fault := range map[string]meddler{
		"503": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.WriteHeader(http.StatusServiceUnavailable)
		},
		"cut":         sendHalf,
		"no response": func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() },
		"stall": func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			sendHalf(w, r, server)
			<-r.Context().Done()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(optionsVariable, os.Getenv(optionsVariable)+"&stall=1s")
			var reads atomic.Int64
			direct, f, root := realS3(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if r.Method == http.MethodGet && reads.Add(1) <= 3 {
					fault(w, r, server)
				} else {
					server.ServeHTTP(w, r)
				}
			})
			want := noise(3*blockSize + 5)
			f.must(direct.WriteFile(t.Context(), root, want))
			if got, err := f.ReadFile(t.Context(), root); err != nil || !bytes.Equal(got, want) {
				t.Errorf("read %d of %d bytes: %v", len(got), len(want), err)
			}
		})
	}
}

func TestAWSMaxAttemptsIsObeyed(t *testing.T) {
	t.Setenv("AWS_MAX_ATTEMPTS", "2")
	var requests atomic.Int64
	_, f, root := realS3(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		requests.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	if _, err := f.ReadFile(t.Context(), root); !errors.Is(err, ErrUnavailable) || requests.Load() != 2 {
		t.Errorf("after %d requests: %v", requests.Load(), err)
	}
}

func TestAnInputThatIsReplacedIsToldByItsETag(t *testing.T) {
	f, _, root := realS3(t, nil)
	f.must(f.WriteFile(t.Context(), root, []byte("one")))
	input, err := f.Open(t.Context(), root)
	f.must(errors.Join(err, f.WriteFile(t.Context(), root, []byte("two"))))
	if _, err := io.ReadAll(input); err == nil || !strings.Contains(err.Error(), "was replaced") {
		t.Errorf("the read gave %v", err)
	}
}

func TestReadsAreManyAtOnce(t *testing.T) {
	// No later block is sent until the last has been asked for, which only reading ahead does.
	var reads atomic.Int64
	all := make(chan struct{})
	direct, f, root := realS3(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodGet {
			if n := reads.Add(1); n == readAhead {
				close(all)
			} else if n > 1 {
				select {
				case <-all:
				case <-r.Context().Done():
				}
			}
		}
		server.ServeHTTP(w, r)
	})
	want := noise(readAhead * blockSize)
	f.must(direct.WriteFile(t.Context(), root, want))
	if got, err := f.ReadFile(t.Context(), root); err != nil || !bytes.Equal(got, want) || reads.Load() != readAhead {
		t.Errorf("read %d bytes in %d requests: %v", len(got), reads.Load(), err)
	}
}

func (f fixture) unfinishedUploads(root string) int {
	o, err := f.locate(f.Context(), root)
	f.must(err)
	listing, err := o.client.ListMultipartUploads(f.Context(), &s3.ListMultipartUploadsInput{Bucket: &o.bucket, Prefix: &o.key})
	f.must(err)
	return len(listing.Uploads)
}

func TestUnfinishedUploadsAreAborted(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	direct, f, root := realS3(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Query().Has("partNumber") {
			interrupt()
			return
		}
		server.ServeHTTP(w, r)
	})
	if err := f.WriteFile(ctx, root+"/a", noise(20<<20)); err == nil || direct.unfinishedUploads(root) != 0 {
		t.Errorf("an interrupted upload gave %v, and left %d", err, direct.unfinishedUploads(root))
	}

	// A process that is killed leaves its own, and one of these is not a run's.
	for _, name := range []string{"/a", "/foreign"} {
		o, err := direct.locate(t.Context(), root+name)
		f.must(err)
		_, err = o.client.CreateMultipartUpload(t.Context(), &s3.CreateMultipartUploadInput{Bucket: &o.bucket, Key: &o.key})
		f.must(err)
	}
	folder, err := direct.OpenFolder(t.Context(), root)
	f.must(err)
	f.must(direct.publish(folder, string(noise(20<<20)), store.Target{Name: "a"}))
	if left := direct.unfinishedUploads(root); left != 1 {
		t.Errorf("the next run has left %d uploads", left)
	}
}

func TestAWriteThatArrivesAfterItsLeaseNeverPassesForPartOfARun(t *testing.T) {
	for name, c := range map[string]struct {
		method     string
		conditions bool
	}{"upload": {http.MethodPut, true}, "delete": {http.MethodDelete, true}, "upload without conditions": {http.MethodPut, false}} {
		t.Run(name, func(t *testing.T) {
			var once sync.Once
			stopped, wake := make(chan struct{}), make(chan struct{})
			direct, f, root := realS3(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if !c.conditions && r.Method != http.MethodGet && r.Header.Get("If-Match")+r.Header.Get("If-None-Match") != "" {
					w.WriteHeader(http.StatusNotImplemented)
					return
				}
				if r.Method == c.method && strings.HasSuffix(r.URL.Path, "/a") {
					once.Do(func() { close(stopped); <-wake })
				}
				server.ServeHTTP(w, r)
			})
			open := func(f fixture) *folder {
				opened, err := f.OpenFolder(t.Context(), root)
				f.must(err)
				return opened.(*folder)
			}
			f.must(direct.publish(open(direct), "first", store.Target{Name: "a"}))
			stalled, result := open(f), make(chan error)
			go func() { result <- f.publish(stalled, "stalled", store.Target{Name: "a"}) }()
			<-stopped
			// Its lease runs out, as if its process had been stopped, and the next run comes and goes.
			f.must(stalled.lock.mark.remove(t.Context(), ""))
			f.must(direct.publish(open(direct), "next", store.Target{Name: "a"}))
			stalled.lock.renewed.Store(new(time.Now().Add(-lockLease)))
			close(wake)
			if err := <-result; !errors.Is(err, errLapsed) {
				t.Errorf("the stalled run got %v", err)
			}
			output, _ := direct.ReadFile(t.Context(), root+"/a")
			report, err := direct.ReadFile(t.Context(), root+"/control-report.json")
			if whole := string(output) == "next" && string(report) == "next"; !whole && (c.conditions || !errors.Is(err, fs.ErrNotExist)) {
				t.Errorf("the folder has the output %q, and the report %q", output, report)
			}
		})
	}
}

// BenchmarkReadAt50ms reads 32 MB as the engine does, from a server that is 50 ms away.
func BenchmarkReadAt50ms(b *testing.B) {
	content := noise(32 << 20)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(50 * time.Millisecond)
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(w, r, "in.dat", time.Unix(1, 0), bytes.NewReader(content))
	}))
	defer server.Close()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_REGION": "none", "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test",
		"AWS_EC2_METADATA_DISABLED": "true", optionsVariable: "use_path_style=true",
	} {
		b.Setenv(name, value)
	}
	for b.Loop() {
		storage := New()
		input, err := storage.Open(b.Context(), "s3://books/in.dat")
		if err == nil {
			_, err = store.Sum(b.Context(), input)
		}
		if err != nil {
			b.Fatal(err)
		}
		storage.Close()
	}
}
