// Package oracle has only tests. They make random passes, as files of text and
// data, and hold the product to a plain evaluator that takes a record at a time,
// does its arithmetic with math/big, and shares no code with it.
//
// Each random part of a pass is made with both its spelling and its meaning.
// Records are offered to the evaluator as they are made, and one whose outcome
// the manual leaves open, such as a result of 32 to 38 digits, is left out of the data.
//
// To read it, start at trial.try, which runs a pass in several ways and checks each
// run. newPass makes the pass, reading.offer evaluates one record, and pass.finish
// sorts and sums a view's rows. The random choices of a seed follow from one another, so a
// change in how passes are made gives most seeds another pass.
//
// The workbench files do the same for Workbench exports, starting at TestRandomExports.
// They also import each export, and hold its whole views to the same results.
//
//	go test ./pipeline/oracle -seeds 5000
//	go test ./pipeline/oracle -first 1234 -seeds 1 -keep /tmp/case
package oracle
