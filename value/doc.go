// Package value holds single values: numbers, dates and text, and the bytes that
// records store them in. docs/values.md gives the rules that users see.
//
// A [Type] says what a value means while a pass runs:
//
//   - A number is an [Int128], which the type's Scale divides by a power of ten;
//     never floating point. [Number] carries the steps of a calculation that
//     outgrow that form.
//   - A date is the integer that its [Grain] spells, such as 20260131, or a count of microseconds, so dates
//     order as their integers do.
//   - Text is bytes in a [Charset], ordered by a [Collation].
//
// A [Format] says how a value is stored. Its Read methods return a [Fault] rather
// than an error, because bad bytes may be common and need no message; its Put
// methods fill a cell that the caller has cut to length. A [Mask] spells a
// number for people, and a [DateLayout] a date.
//
// Everything here works on one value at a time: codec/decode and format/cell
// have the loops over batches. Everything is safe from several threads at once,
// and nothing keeps a slice that it is given. Tables that are returned by
// pointer are shared, and must not be changed.
package value
