package records

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/onepass/onepass/internal/tests/storetest"
	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/vector"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomText(r *rand.Rand, alphabet string, n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(text)
}

// withWord puts a length word before content.
func withWord(w LengthWord, content string) string {
	n := len(content) + 4
	if w.ExcludesItself {
		n -= 4
	}
	switch {
	case w.Wide && w.LittleEndian:
		return string([]byte{byte(n), byte(n >> 8), 0, 0}) + content
	case w.Wide:
		return string([]byte{0, 0, byte(n >> 8), byte(n)}) + content
	case w.LittleEndian:
		return string([]byte{0, 0, byte(n), byte(n >> 8)}) + content
	}
	return string([]byte{byte(n >> 8), byte(n), 0, 0}) + content
}

func segment(w LengthWord, code byte, content string) string {
	framed := []byte(withWord(w, content))
	framed[2] = code
	return string(framed)
}

// randomFile returns a framing, a file that has it, and its records.
func randomFile(r *rand.Rand) (f Framing, content string, records []string) {
	count := pick(r, 0, 1, 2, r.IntN(40), r.IntN(40), 700)
	form := func() LengthWord { return pick(r, wordForms...) }
	f.Kind = pick(r, Fixed, Variable, Variable, Measured, Lines, CSV)
	var body strings.Builder
	switch f.Kind {
	case Fixed:
		f.Length = 1 + r.IntN(30)
		for range count {
			records = append(records, randomText(r, "ab\n\x00", f.Length))
		}
		body.WriteString(strings.Join(records, ""))
		if f.Length > longestClosing {
			body.WriteString(pick(r, "", "", "\n", "\r\n", "\r\n\x1A"))
		}
	case Variable:
		f.RDW = form()
		if r.IntN(2) == 0 {
			f.BDW = new(form())
		}
		block := ""
		for i := range count {
			// Some records hold what looks like a chain of others, to mislead a guess.
			records = append(records, pick(r, randomText(r, "ab\x00\x05", r.IntN(30)), "x"+strings.Repeat(withWord(f.RDW, "y"), 10)))
			last := withWord(f.RDW, records[i])
			if rest := records[i]; f.RDW.hasSegments() && r.IntN(3) == 0 {
				for code := firstSegment; len(rest) > 1 && (code == firstSegment || r.IntN(2) == 0); code = middleSegment {
					n := 1 + r.IntN(len(rest)-1)
					block, rest = block+segment(f.RDW, code, rest[:n]), rest[n:]
					last = segment(f.RDW, lastSegment, rest)
					if f.BDW != nil {
						body.WriteString(withWord(*f.BDW, block))
						block = ""
					}
				}
			}
			block += last
			if f.BDW == nil {
				body.WriteString(block)
				block = ""
			} else if r.IntN(4) == 0 || i == count-1 {
				body.WriteString(withWord(*f.BDW, block))
				block = ""
			}
		}
	case Measured:
		f = selfMeasured
		for range count {
			n := r.IntN(30)
			records = append(records, string(rune(n))+randomText(r, "ab\x00", n))
		}
		body.WriteString(strings.Join(records, ""))
	case Lines, CSV:
		ends := []string{"\n", "\r\n", "\r", "\n\n"}
		if f.Kind == CSV {
			f.Fields = csvOf("b", "a").Fields
			ends = append(ends, "\n,,\n")
			body.WriteString("Title\na,b,c\n")
		}
		for i := range count {
			record := randomText(r, `ab ,"`, 1+r.IntN(90))
			if f.Kind == CSV {
				record = fmt.Sprintf(`%d,"%s",%s`, i, strings.ReplaceAll(randomText(r, "a,,\n\r\"", r.IntN(50)), `"`, `""`), pick(r, "", `5" disk`, "c,surplus"))
			}
			records = append(records, record)
			body.WriteString(record)
			if i < count-1 || r.IntN(2) == 0 {
				body.WriteString(pick(r, ends...))
			}
		}
		body.WriteString(pick(r, "", "\x1A"))
	}
	f.HeaderBytes, f.TrailerBytes = pick[int64](r, 0, 0, 7), pick[int64](r, 0, 0, 11)
	return f, strings.Repeat("H", int(f.HeaderBytes)) + body.String() + strings.Repeat("T", int(f.TrailerBytes)), records
}

func TestSettingsNeverChangeTheRecords(t *testing.T) {
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 1))
		parts := pick(r, 1, 1, 2, 3, 7)
		inputs := &storetest.Memory{Files: map[string][]byte{}}
		var partitions []Partition
		var want []seen
		for i := range 1 + r.IntN(4) {
			f, content, records := randomFile(r)
			path := fmt.Sprint("file", i, pick(r, "", "", "", ".gz", ".zst"))
			if r.IntN(10) == 0 {
				path, records = "", nil
			} else if parts == 1 && r.IntN(4) == 0 {
				path = "pipe-" + path
			}
			if path != "" {
				inputs.Files[path] = stored(path, []byte(content))
			}
			partitions = append(partitions, Partition{Path: path, Framing: f})
			for n, record := range records {
				want = append(want, seen{partition: i, number: int64(n + 1), raw: record})
			}
		}
		overlap := r.IntN(2) == 0
		plain := scanAll(inputs, partitions, Options{Sequential: true, Overlap: overlap}, vector.Size)
		same := func(a, b seen) bool { return a.partition == b.partition && a.number == b.number && a.raw == b.raw }
		if plain.err != nil || !slices.EqualFunc(plain.records, want, same) {
			t.Fatalf("seed %d: got %d records, want %d; error %v", seed, len(plain.records), len(want), plain.err)
		}

		var got []seen
		var progress atomic.Int64
		totals := make([]Count, len(partitions))
		sequential := r.IntN(6) == 0
		for part := 1; part <= parts; part++ {
			share := scanAll(inputs, partitions, Options{
				Overlap: overlap, Sequential: sequential, Part: part, Parts: parts, FirstUnit: 5,
				Threads: 1 + r.IntN(5), BlockSize: pick(r, 7, 64, 100, 333, 2000, 0), Memory: pick[int64](r, 0, 1<<26),
				Progress: func(n int64) { progress.Add(n) },
			}, pick(r, 1, 3, vector.Size))
			if share.err != nil {
				t.Fatalf("seed %d, part %d: %v", seed, part, share.err)
			}
			got = append(got, share.records...)
			for i, c := range share.counts {
				totals[i] = Count{Name: c.Name, Path: c.Path, Records: totals[i].Records + c.Records, Bytes: totals[i].Bytes + c.Bytes, Titles: totals[i].Titles + c.Titles}
			}
		}
		if !slices.Equal(got, plain.records) {
			t.Fatalf("seed %d: the shares' %d records differ from the plain scan's %d", seed, len(got), len(plain.records))
		}
		for i, c := range totals {
			if c != plain.counts[i] || c.Bytes != int64(len(inputs.Files[c.Path])) {
				t.Fatalf("seed %d: counted %+v, plainly %+v, in %d bytes", seed, c, plain.counts[i], len(inputs.Files[c.Path]))
			}
			progress.Add(-c.Bytes)
		}
		if progress.Load() != 0 || inputs.NowOpen != 0 {
			t.Fatalf("seed %d: progress is off by %d, and %d files are open", seed, progress.Load(), inputs.NowOpen)
		}
	}
}

// agree checks that a file, sound or not, gives the same in small blocks on several threads as in one block.
func agree(t *testing.T, content string, f Framing, blockSize int) {
	t.Helper()
	want := scanOne("f", content, f, Options{Overlap: true, BlockSize: len(content) + f.Length + 1})
	got := scanOne("f", content, f, Options{Overlap: true, Threads: 3, BlockSize: blockSize})
	if !slices.Equal(got.records, want.records) || fmt.Sprint(got.err) != fmt.Sprint(want.err) {
		t.Fatalf("%q in blocks of %d:\n got %q, %v\nwant %q, %v", content, blockSize, got.raws(), got.err, want.raws(), want.err)
	}
}

func TestDamageGivesTheSameErrorOnAnyThreads(t *testing.T) {
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 2))
		f, content, _ := randomFile(r)
		damaged := []byte(content + "?")
		damaged[r.IntN(len(damaged))] = pick[byte](r, 0xFF, '"', 1)
		agree(t, string(damaged[:len(damaged)-r.IntN(min(len(damaged), 4))]), f, 5+r.IntN(300))
	}
}

func FuzzFraming(f *testing.F) {
	f.Add("abcdef", uint8(0), uint8(1))
	f.Add("\x00\x05\x00\x00a\x00\x06\x00\x00bc", uint8(1), uint8(2))
	f.Add("\x00\x09\x00\x00\x00\x05\x00\x00a", uint8(2), uint8(3))
	f.Add("\x00\x00\x01\x00a", uint8(3), uint8(3))
	f.Add("\x02ab\x00\x01c", uint8(4), uint8(0))
	f.Add("\xEF\xBB\xBFone\r\ntwo\r\x1A", uint8(5), uint8(4))
	f.Add("\xC1\x15\xC2\x0D\x25", uint8(6), uint8(0))
	f.Add("\x00\x09\x00\x00\x00\x05\x01\x00a\x00\x0E\x00\x00\x00\x05\x03\x00b\x00\x05\x02\x00c", uint8(2), uint8(2))
	f.Add("\x00\x00\x00\x01a\x00\x00\x00\x02bc", uint8(7), uint8(1))
	f.Add("a\x01\x2Cbc\x03\x4Cd\r\n", uint8(8), uint8(1))
	f.Add("a\x01\x2Cb\nc\x03\x0Dd\n", uint8(9), uint8(1))
	var packedLayout Layout
	packedLayout.Add(1, value.Format{Usage: value.Packed, Length: 2, Signed: true}, true)
	packedLayout.Add(3, value.Format{Length: 1}, true)
	framings := []Framing{
		{Length: 3}, {Kind: Variable}, {Kind: Variable, BDW: &LengthWord{}}, {Kind: Variable, RDW: LengthWord{LittleEndian: true, ExcludesItself: true}},
		selfMeasured, {Kind: Lines}, {Kind: Lines, Charset: value.CP037},
		{Kind: Variable, RDW: LengthWord{Wide: true, ExcludesItself: true}}, {Length: 5, Layout: packedLayout}, {Kind: Lines, Layout: packedLayout},
	}
	f.Fuzz(func(t *testing.T, content string, framing, blockSize uint8) {
		agree(t, content, framings[int(framing)%len(framings)], 1+int(blockSize)+len(content)/64)
		_, _ = Sniff(t.Context(), storetest.OneFile("f", []byte(content)), "f", Hints{}) // It must only not panic.
	})
}

func TestSharesAreNearEqual(t *testing.T) {
	content := []byte(strings.Repeat("a line of text\n", 9000))
	for _, path := range []string{"f", "f.gz"} {
		for part := 1; part <= 3; part++ {
			o := scanAll(storetest.OneFile(path, stored(path, content)), []Partition{{Path: path, Framing: Framing{Kind: Lines}}}, Options{Part: part, Parts: 3}, vector.Size)
			if n := len(o.records); n < 2900 || n > 3100 {
				t.Errorf("%s: part %d has %d records; error %v", path, part, n, o.err)
			}
		}
	}
	wantError(t, scanOne("pipe", "a\n", Framing{Kind: Lines}, Options{Part: 1, Parts: 2}).err, "cannot be divided")
}

func TestLimitStopsBeforeLaterFaults(t *testing.T) {
	o := scanOne("pipe", "\x01a\x01b\x01c\xFF", selfMeasured, Options{Limit: 3, BlockSize: 3})
	if o.err != nil || len(o.records) != 3 || o.counts[0].Records != 3 {
		t.Errorf("got %q, %v", o.raws(), o.err)
	}
}

func TestRecordsLongerThanABlock(t *testing.T) {
	long := strings.Repeat("x", 3*defaultBlockSize)
	o := scanOne("f", "a\n"+long+"\nb\n", Framing{Kind: Lines}, Options{Threads: 3})
	if o.err != nil || !slices.Equal(o.raws(), []string{"a", long, "b"}) {
		t.Errorf("got %d records, %v", len(o.records), o.err)
	}
	records := strings.Repeat(withWord(LengthWord{}, long[:30000]), 5)
	block := string(binary.BigEndian.AppendUint32(nil, 1<<31|uint32(4+len(records)))) + records
	o = scanOne("f", block+block+block, Framing{Kind: Variable, BDW: &LengthWord{}}, Options{Threads: 2})
	if o.err != nil || len(o.records) != 15 {
		t.Errorf("large blocks gave %d records, %v", len(o.records), o.err)
	}
}

func TestManyFilesAreNotOpenAtOnce(t *testing.T) {
	inputs := &storetest.Memory{Files: map[string][]byte{}}
	var partitions []Partition
	for i := range 1000 {
		path := fmt.Sprint(i, []string{"", ".gz"}[i%2])
		inputs.Files[path] = stored(path, []byte("ab"))
		partitions = append(partitions, Partition{Path: path, Framing: Framing{Length: 1}})
	}
	o := scanAll(inputs, partitions, Options{Threads: 4, Memory: 1 << 30}, vector.Size)
	if o.err != nil || len(o.records) != 2000 || inputs.MostOpen > maxAhead {
		t.Errorf("%d records with %d files open at once; error %v", len(o.records), inputs.MostOpen, o.err)
	}
}

func TestInputThatChanges(t *testing.T) {
	content := bytes.Repeat([]byte("abc\n"), 100)
	for _, c := range []struct {
		name, want string
		change     func(files map[string][]byte)
	}{
		{"shrinks while read", "a: the file shrank", func(files map[string][]byte) { files["a"] = content[:200] }},
		{"shrinks before its turn", "b: the file shrank", func(files map[string][]byte) { files["b"] = content[:200] }},
		{"vanishes", "was there when the run began", func(files map[string][]byte) { delete(files, "b") }},
		{"grows", "grew from 400 to 404", func(files map[string][]byte) { files["a"] = append(content[:400:400], "def\n"...) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			inputs := &storetest.Memory{Files: map[string][]byte{"a": content, "b": content}}
			inputs.Before = func(op storetest.Operation) error {
				if op.Offset == 100 {
					c.change(inputs.Files)
				}
				return nil
			}
			f := Framing{Length: 4}
			wantError(t, scanAll(inputs, []Partition{{Path: "a", Framing: f}, {Path: "b", Framing: f}}, Options{BlockSize: 100}, 10).err, c.want)
		})
	}
	if o := scanAll(storetest.OneFile("a", nil), []Partition{{Path: "b", Framing: Framing{Kind: Lines}}}, Options{}, 1); !errors.Is(o.err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", o.err)
	}
}

func TestWaitingReaderGivesUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	inputs := storetest.OneFile("f", bytes.Repeat([]byte("\x01a"), 100))
	stuck, resume := make(chan struct{}), make(chan struct{})
	defer close(resume)
	inputs.Before = func(op storetest.Operation) error {
		switch {
		case op.Name != "read":
		case op.Offset == 0:
			close(stuck)
			<-resume
		default:
			cancel()
		}
		return nil
	}
	scan, err := NewScan(ctx, inputs, []Partition{{Path: "f", Framing: selfMeasured}}, Options{BlockSize: 50})
	if err != nil {
		t.Fatal(err)
	}
	defer scan.Close()
	go func() { _, _, _, _ = scan.Reader().NextUnit() }()
	<-stuck
	r := scan.Reader()
	if _, _, _, err = r.NextUnit(); err == nil {
		_, err = r.Next(1)
	}
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestRawRowsCanBeReadAgain(t *testing.T) {
	for seed := range uint64(100) {
		f, content, records := randomFile(rand.New(rand.NewPCG(seed, 3)))
		scan, err := NewScan(t.Context(), storetest.OneFile("f", []byte(content)), []Partition{{Path: "f", Framing: f}}, Options{Sequential: true})
		if err != nil {
			t.Fatal(err)
		}
		r := scan.Reader().(*Reader)
		if _, _, _, err := r.NextUnit(); err != nil {
			t.Fatal(err)
		}
		var rows []byte
		for b, _ := r.Next(7); b != nil; b, _ = r.Next(7) {
			for row := range b.Count {
				rows = b.AppendRaw(rows, row)
			}
		}
		again := scanOne("f", string(slices.Concat(r.Preamble(), rows, r.Postamble())), f, Options{})
		if again.err != nil || !slices.Equal(again.raws(), records) {
			t.Fatalf("seed %d: %d of %d records; error %v", seed, len(again.records), len(records), again.err)
		}
		scan.Close()
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v\nwant one with %q", err, want)
	}
}
