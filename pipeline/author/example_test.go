package author_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/onepass/onepass/pipeline"
	"github.com/onepass/onepass/pipeline/author"
)

func ExampleInit() {
	dir, err := os.MkdirTemp("", "starter")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	ctx, path := context.Background(), filepath.Join(dir, "pass.yaml")
	feed := author.InitOptions{Data: "../../testdata/month-end/ledger.dat", Copybooks: []string{"../../testdata/month-end/ledger.cpy"}}
	if err := author.Init(ctx, path, feed); err != nil {
		log.Fatal(err)
	}
	report, err := pipeline.Run(ctx, pipeline.Pass{Definitions: []string{path}}, pipeline.Options{Out: filepath.Join(dir, "out")})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Verdict(), "over", report.RecordsRead(), "records")
	// Output: In balance over 19 records
}
