package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/cenkalti/backoff/v5"
)

const (
	// optionsVariable holds a query, such as use_path_style=true&stall=1m.
	optionsVariable = "GVBSVC_S3_OPTIONS"
	// defaultAttempts is how often a request is made, unless AWS_MAX_ATTEMPTS says. The pauses come to about 13 seconds.
	defaultAttempts = 8
	// defaultStall is how long a connection may carry nothing before its request is made again.
	defaultStall = 20 * time.Second
)

// ErrUnavailable marks a fault of the server, or of the way to it, which outlasted the attempts at one request.
var ErrUnavailable = errors.New("S3 is unavailable")

// client is the SDK's, with the settings that apply to each request.
type client struct {
	*s3.Client
	// encryption and key are those for the server to encrypt new objects with, if any.
	encryption, key string
	// unconditional is set once the server has said that it has no conditional writes.
	unconditional atomic.Bool
	// hangUp closes all the connections.
	hangUp context.CancelFunc
}

func newClient(ctx context.Context) (*client, error) {
	query, err := url.ParseQuery(os.Getenv(optionsVariable))
	take := func(name string) string {
		defer query.Del(name)
		return query.Get(name)
	}
	pathStyle, styleErr := strconv.ParseBool(cmp.Or(take("use_path_style"), "false"))
	stall, stallErr := time.ParseDuration(cmp.Or(take("stall"), defaultStall.String()))
	c := &client{encryption: take("ssetype"), key: take("kmskeyid")}
	if cmp.Or(err, styleErr, stallErr) != nil || stall <= 0 || len(query) > 0 {
		return nil, fmt.Errorf("%s takes use_path_style=true, stall=20s, ssetype and kmskeyid, with & between them; "+
			"all else is set as for the AWS SDK, as by AWS_REGION and AWS_ENDPOINT_URL", optionsVariable)
	}
	var open context.Context
	open, c.hangUp = context.WithCancel(context.WithoutCancel(ctx))
	connections := awshttp.NewBuildableClient().WithReadTimeout(0).WithTransportOptions(func(t *http.Transport) {
		t.MaxIdleConnsPerHost = readAhead
		t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := (&net.Dialer{Timeout: stall}).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return watchedConn{conn, stall, context.AfterFunc(open, func() { _ = conn.Close() })}, nil
		}
	})
	settings, err := config.LoadDefaultConfig(ctx, config.WithHTTPClient(connections))
	if err != nil {
		return nil, err
	}
	c.Client = s3.NewFromConfig(settings, func(o *s3.Options) {
		o.UsePathStyle = pathStyle
		// A range has no checksum, and by default the SDK says so on standard error at every read.
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		o.Retryer = retry.NewStandard(func(r *retry.StandardOptions) {
			r.MaxAttempts, r.RateLimiter = cmp.Or(settings.RetryMaxAttempts, defaultAttempts), ratelimit.None
			r.Backoff = retry.BackoffDelayerFunc(pauseAfter)
		})
	})
	return c, nil
}

func newPauses() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.5, MaxInterval: 10 * time.Second}
}

func pauseAfter(attempts int, _ error) (pause time.Duration, _ error) {
	pauses := newPauses()
	for range max(attempts, 1) {
		pause = pauses.NextBackOff()
	}
	return pause, nil
}

// watchedConn fails once nothing has passed either way for too long. The SDK's own read
// timeout would not do: it knows nothing of writes, so it ends a long upload and never a stalled one.
type watchedConn struct {
	net.Conn
	stall time.Duration
	// forget tells the client that there is no need to close the connection.
	forget func() bool
}

func (c watchedConn) Close() error {
	c.forget()
	return c.Conn.Close()
}

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall)) // If the connection is closed, so says the read.
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.stall))
	return c.Conn.Write(p)
}

// status is that of the response that an error tells of, or 0.
func status(err error) int {
	if failure, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		return failure.HTTPStatusCode()
	}
	return 0
}

// conditionally makes a write on a condition, or without it if the server has no conditional writes.
func (c *client) conditionally(condition string, write func(condition *string) error) error {
	if condition != "" && !c.unconditional.Load() {
		if err := write(&condition); status(err) != http.StatusNotImplemented {
			return err
		}
		c.unconditional.Store(true)
	}
	return write(nil)
}
