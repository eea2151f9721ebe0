package commonkey

import (
	"bytes"
	"cmp"
)

// entity is one record type. Its places count from 0 in a file's record, and are negative if absent.
type entity struct {
	name string
	// template is a DD name with % for each of the categories, and !! for the partition.
	template, categories          string
	firstPartition, lastPartition int
	// dataSet is the pattern by which z/OS finds a file that the job has no DD for.
	dataSet string
	// trailing entities are delivered last, and cannot be searched.
	trailing bool
	collapse collapse
	// ignored is the leading bytes that collapsing does not compare.
	ignored             int
	keyAt, keyLength    int
	timestampAt, dateAt int
	// duplicates lets its files repeat one another's keys, and step back.
	duplicates bool
}

// collapse is what becomes of a record that the next one makes needless.
type collapse uint8

const (
	keepAll collapse = iota
	// dropRepeats leaves out a record that repeats the one before it.
	dropRepeats
	// markSuperseded gives a record the category X if the next has its key and date.
	markSuperseded
)

// length is the bytes that a record needs for its key, timestamp and date.
func (e *entity) length() int {
	length := e.keyAt + e.keyLength
	if e.timestampAt >= 0 {
		length = max(length, e.timestampAt+timestampLength)
	}
	if e.dateAt >= 0 {
		length = max(length, e.dateAt+dateLength)
	}
	return length
}

func (e *entity) key(record []byte) []byte { return record[e.keyAt:][:e.keyLength] }

// order compares two of the entity's records by key, and then by effective date.
func (e *entity) order(a, b []byte) int {
	order := bytes.Compare(e.key(a), e.key(b))
	if e.dateAt < 0 {
		return order
	}
	return cmp.Or(order, bytes.Compare(a[e.dateAt:][:dateLength], b[e.dateAt:][:dateLength]))
}

// repeats reports whether two records differ in no more than their timestamps and the bytes that collapsing ignores.
func (e *entity) repeats(a, b []byte) bool {
	if len(a) != len(b) {
		return false
	}
	from, skip, resume := min(e.ignored, len(a)), len(a), len(a)
	if e.timestampAt >= 0 {
		skip, resume = max(e.timestampAt, from), max(e.timestampAt+timestampLength, from)
	}
	return bytes.Equal(a[from:skip], b[from:skip]) && bytes.Equal(a[resume:], b[resume:])
}
