package copybook

import (
	"cmp"
	"slices"
	"strings"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
)

// mostUnbounded is the most entries of an UNBOUNDED table. Each entry that a view reads has logic of its own.
const mostUnbounded = 2000

// placer gives the items of a record their formats and offsets.
type placer struct {
	*parser
	// placed holds the items so far, by name, for those that later clauses name.
	placed map[string][]*Item
	names  []string
	// tooLong is set once the record has passed its limit.
	tooLong bool
}

func (p *parser) layOut(root *Item) {
	l := &placer{parser: p, placed: map[string][]*Item{}}
	for _, record := range root.Children {
		record.Overlaid = len(root.Children) > 1
		l.place(record, 0)
		root.Format.Length = max(root.Format.Length, record.size())
	}
}

// place lays an item out at an offset, or just after it if SYNC needs slack bytes.
// It returns the widest boundary that anything in the item needs.
func (l *placer) place(it *Item, offset int) (boundary int) {
	if it.parent != nil {
		it.usage = cmp.Or(it.usage, it.parent.usage)
		it.sign = cmp.Or(it.sign, it.parent.sign)
		it.sync = it.sync || it.parent.sync
	}
	if it.counter != nil {
		l.findCounter(it)
	} else if it.Unbounded {
		l.errorf(it.At, "%s is UNBOUNDED, so it needs DEPENDING ON", it.label())
	}
	it.Offset, boundary = offset, 1
	switch {
	case it.Renames:
		l.rename(it)
	case slices.ContainsFunc(it.Children, func(child *Item) bool { return !child.Renames }):
		boundary = l.placeGroup(it)
	default:
		boundary = l.placeElementary(it)
		for _, renames := range it.Children {
			l.place(renames, offset)
		}
	}
	if it.Occurs > 0 && len(it.Children) > 0 {
		it.Format.Length = roundUp(it.Format.Length, boundary) // so that every entry is aligned as the first is
	}
	if it.Unbounded && it.DependsOn != nil {
		const room = MaxRecordLength / 4 // which leaves some for other such tables
		largestCount := value.Pow10Int64[min(it.DependsOn.Format.MostDigits(), 9)] - 1
		it.Occurs = max(min(it.Occurs, int(largestCount), room/max(it.Format.Length, 1)), 1)
	}
	if it.Format.Length > MaxRecordLength/max(it.Occurs, 1) || it.Offset+it.size() > MaxRecordLength {
		if !l.tooLong {
			l.errorf(it.At, "%s makes the record longer than %d bytes", it.label(), MaxRecordLength)
		}
		it.Format.Length, l.tooLong = 0, true
	}
	name := strings.ToUpper(it.Name)
	l.placed[name] = append(l.placed[name], it)
	l.names = append(l.names, it.Name)
	return boundary
}

func roundUp(n, boundary int) int { return (n + boundary - 1) / boundary * boundary }

func (l *placer) placeGroup(group *Item) (boundary int) {
	if group.picture.key != "" {
		l.errorf(group.At, "%s has both a PICTURE and items beneath it", group.label()).Hint = "check the level number of " + group.Children[0].label()
	}
	end, boundary := group.Offset, 1
	siblings := map[string]*Item{}
	for i, child := range group.Children {
		offset := end
		if name := child.redefines; name.key != "" {
			if target := siblings[name.key]; target != nil {
				offset = target.Offset
				target.Overlaid, child.Overlaid = true, true
			} else {
				l.errorf(name.at, "%s redefines %s, which is not before it in the same group", child.label(), name.text).Hint = l.suggest(name)
			}
		}
		boundary = max(boundary, l.place(child, offset))
		switch slack := child.Offset - offset; {
		case slack <= 0 || child.Renames:
		case i > 0:
			group.Children[i-1].takeSlack(offset, slack)
		case group.redefines.key == "":
			group.Offset = child.Offset
		}
		end = max(end, child.Offset+child.size())
		siblings[strings.ToUpper(child.label())] = child
	}
	group.Format = value.Format{Usage: value.Text, Length: end - group.Offset}
	return boundary
}

// takeSlack lengthens the groups that end at an offset. SYNC's slack bytes count as one more item
// beside the elementary item before them, and so are part of the groups that hold that item.
func (it *Item) takeSlack(offset, slack int) {
	for ; len(it.Children) > 0 && it.Occurs == 0 && it.Offset+it.size() == offset; it = it.Children[len(it.Children)-1] {
		it.Format.Length += slack
	}
}

func (l *placer) placeElementary(it *Item) (boundary int) {
	if strings.HasPrefix(it.picture.key, "U") && (it.usage == "" || it.usage == display) {
		it.usage = utf8Text
	}
	format, err := l.format(it.entry)
	if err == nil {
		err = format.Validate()
	}
	if err != nil {
		l.errorf(cmp.Or(it.picture.at, it.At), "%s: %v", it.label(), err)
		return 1
	}
	it.Format = format
	if !it.sync || format.Usage != value.Binary && format.Usage != value.HexFloat || it.redefines.key != "" {
		return 1
	}
	// IBM aligns a doubleword binary on a fullword, and only COMP-2 on a doubleword.
	const fullword = 4
	boundary = min(format.Length, fullword)
	if it.usage == longFloat {
		boundary = format.Length
	}
	it.Offset = roundUp(it.Offset, boundary)
	return boundary
}

func (l *placer) suggest(name token) string {
	const mostHints = 100
	if len(l.diagnostics) > mostHints || len(l.placed[name.key]) > 0 {
		return ""
	}
	return views.DidYouMean(name.text, l.names)
}

// find returns the latest item so far that has a name, and lies in the groups that follow it.
func (l *placer) find(names []token) *Item {
	for _, it := range slices.Backward(l.placed[names[0].key]) {
		groups := names[1:]
		for group := it.parent; group != nil && len(groups) > 0; group = group.parent {
			if strings.EqualFold(group.Name, groups[0].text) {
				groups = groups[1:]
			}
		}
		if len(groups) == 0 && it.Name != "" {
			return it
		}
	}
	l.errorf(names[0].at, "no item %s comes before this one", names[0].text).Hint = l.suggest(names[0])
	return nil
}

func (l *placer) findCounter(table *Item) {
	counter := l.find(table.counter)
	if counter == nil {
		return
	}
	switch t := counter.Format.Type(); {
	case table.Occurs == 0:
		l.errorf(table.At, "%s has DEPENDING ON, but no OCCURS", table.label())
	case t.Kind != value.KindNumber || t.Scale > 0 || counter.Format.Usage == value.Edited || counter.Format.Decimals < 0:
		l.errorf(table.counter[0].at, "%s cannot count entries, because it is not a whole number", counter.Name)
	case !table.seesOne(counter):
		l.errorf(table.counter[0].at, "%s cannot count entries, because it is in another table", counter.Name)
	default:
		table.DependsOn = counter
		table.Overlaid = table.Overlaid || l.options.FullTables
	}
}

// seesOne reports whether every table that the other item is or lies in is around this one too.
func (it *Item) seesOne(other *Item) bool {
	for other != nil && other.Occurs == 0 {
		other = other.parent
	}
	it = it.parent
	for it != nil && it != other {
		it = it.parent
	}
	return it == other
}

func (l *placer) rename(it *Item) {
	if it.from == nil {
		l.errorf(it.At, "a level 66 needs RENAMES")
		return
	}
	from := l.find(it.from)
	through := from
	if it.through != nil {
		through = l.find(it.through)
	}
	switch {
	case from == nil || through == nil:
	case !it.seesOne(from) || !it.seesOne(through) || it.Occurs > 0 || through.Offset+through.size() <= from.Offset:
		l.errorf(it.At, "%s must rename items that are in order, and in no table", it.label())
	case it.parent.variesBefore(through.Offset + through.size()):
		l.errorf(it.At, "%s cannot rename items that move with a DEPENDING ON table", it.label())
	case through == from:
		it.Offset, it.Format, it.usage = from.Offset, from.Format, from.usage
	default:
		it.Offset = from.Offset
		it.Format = value.Format{Usage: value.Text, Length: through.Offset + through.size() - from.Offset}
	}
}

// Varies reports whether the item is shorter in some records than in others.
func (it *Item) Varies() bool {
	return it.DependsOn != nil || slices.ContainsFunc(it.Children, func(child *Item) bool { return !child.Overlaid && child.Varies() })
}

// variesBefore reports whether a table of varying size starts within the item, before an offset.
func (it *Item) variesBefore(offset int) bool {
	return slices.ContainsFunc(it.Children, func(child *Item) bool {
		return !child.Overlaid && child.Offset < offset && (child.DependsOn != nil || child.variesBefore(offset))
	})
}
