package pipeline_test

import (
	"testing"

	"github.com/onepass/onepass/pipeline"
)

func TestASCIIBindsOutputsButNotInputs(t *testing.T) {
	f := newFixture(t, 0)
	f.plant("pass.yaml", `
files:
  towns: {paths: towns.csv, encoding: ascii, fields: [{name: town}]}
views:
  all: {source: towns, columns: [{name: town}]}
  some:
    source: towns
    where: town < "M"
    columns: [{name: town, sort: asc, length: 6}]
    output: {format: fixed, encoding: ascii, path: some.dat}
`)
	f.plant("towns.csv", "town\nOrléans\nLeeds\n")
	f.run("out")
	f.sameOutputs(f.outputs("out"), map[string]string{"all.csv": "town\nOrléans\nLeeds\n", "some.dat": "Leeds "})

	f.plant("towns.csv", "town\nAlès\n")
	f.extract("work", f.pass(), pipeline.Share{})
	_, err := f.format("out", "work")
	f.fails(err, pipeline.ExitFailed, "ascii has no character 'è'")
}
