package bucket

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// memoryS3 is as much of one bucket as small objects need. It takes requests without a network, and ignores conditions on writes.
type memoryS3 struct {
	down    atomic.Bool
	mutex   sync.Mutex
	objects map[string]storedObject
}

type storedObject struct {
	content  []byte
	modified time.Time
}

func (m *memoryS3) client() *client {
	return &client{hangUp: func() {}, Client: s3.New(s3.Options{
		HTTPClient: m, BaseEndpoint: new("http://s3.invalid"), UsePathStyle: true, Region: "none", Retryer: aws.NopRetryer{},
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
	})}
}

func (m *memoryS3) Do(r *http.Request) (*http.Response, error) {
	if m.down.Load() {
		return nil, errors.New("the server is down")
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	w, key := httptest.NewRecorder(), strings.TrimPrefix(r.URL.Path, "/books/")
	switch stored, found := m.objects[key]; {
	case r.URL.Query().Has("list-type"):
		listing := "<ListBucketResult>"
		for _, key := range slices.Sorted(maps.Keys(m.objects)) {
			if strings.HasPrefix(key, r.URL.Query().Get("prefix")) {
				listing += fmt.Sprintf("<Contents><Key>%s</Key><LastModified>%s</LastModified></Contents>", key, m.objects[key].modified.UTC().Format(time.RFC3339))
			}
		}
		_, _ = w.WriteString(listing + "</ListBucketResult>")
	case r.Method == http.MethodPut:
		stored = storedObject{modified: time.Now()}
		if r.Body != nil {
			stored.content, _ = io.ReadAll(r.Body)
		}
		m.objects[key] = stored
	case !found:
		w.WriteHeader(http.StatusNotFound)
	case r.Method == http.MethodDelete:
		delete(m.objects, key)
	default:
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(stored.content)))
		http.ServeContent(w, r, key, stored.modified, bytes.NewReader(stored.content))
	}
	return w.Result(), nil
}
