package passfile

import (
	"slices"

	"github.com/onepass/onepass/value"
	"github.com/onepass/onepass/views"
	"github.com/onepass/onepass/views/logictext"
)

// lowerParent makes a table a tree, and reports whether it can be one.
func (l *lookup) lowerParent(f *file, table *views.Table) bool {
	spec := l.spec
	if len(spec.Match) == 0 {
		l.errorf(spec.Parent.at, "parent needs match, which names the key that it holds")
		return false
	}
	for _, other := range []struct {
		given     bool
		key, hint string
	}{
		{spec.AsOf.given(), "as_of", "look up a view that selects the records in force on one date"},
		{spec.Between.given(), "between", "find the node with one lookup, and match a second one, which has the parent, on that node's key"},
		{l.findsAll(), "duplicates: all", "a tree has one record for each key"},
		{spec.Merge.value, "merge", "ancestors can lie anywhere in the file, so leave merge out"},
	} {
		if other.given {
			l.errorf(spec.Parent.at, "a lookup cannot have both parent and %s", other.key).Hint = other.hint
			return false
		}
	}
	tree := f.scope.parseName(spec.Parent)
	parent, key := l.key(f.scope, tree, views.Fail), table.Keys[len(table.Keys)-1]
	switch {
	case parent == nil || key == nil:
		return false
	case !sameKey(parent.Type, key.Type):
		l.errorf(spec.Parent.at, "the parent is %s, but the key is %s", describe(parent), describe(key)).Hint =
			"give the two fields one type; of several keys, the parent stands for the last in match"
		return false
	case foldName(spec.Parent.value) == foldName(spec.Match[len(spec.Match)-1].Name.value):
		l.errorf(spec.Parent.at, "%s is the record's own key", spec.Parent.value).Hint = "parent names the field that holds the key of the record above"
		return false
	}
	if r, _ := f.scope.reading(tree); r.hasBytes() && parent.Type.Kind != value.KindText && r.format.Usage != value.Binary {
		// A root's number may be left blank, even where blanks are no valid number.
		parent = views.When(views.Not(views.IsFilled(r.bytes(), r.format.Charset.Blank())), parent).Named(parent.Name)
	}
	table.Parent = parent
	return true
}

// depth lowers DEPTH(lookup).
func (s *scope) depth(e *logictext.Call) *views.Expr {
	var name *logictext.Name
	if len(e.Args) == 1 {
		name, _ = e.Args[0].(*logictext.Name)
	}
	switch {
	case name == nil || name.Lookup != "":
		s.errorf(e.Position(), "DEPTH takes the name of a lookup").Hint = "write DEPTH(lookup)"
		return nil
	case s.file == nil:
		s.errorf(e.Position(), "lookups are made in the extract phase").Hint = "give DEPTH a column of its own, with aggregate: max in a summary"
		return nil
	}
	l := s.lookups.find(name.String(), name.Position())
	if l == nil {
		return nil
	}
	if !l.spec.Parent.given() {
		s.errorf(e.Position(), "lookup %s is no tree, so it has no depth", l.name.value).Hint = "give it a parent"
		return nil
	}
	if join := s.joinNamed(l, name.Position()); join != nil {
		return views.Depth(join).Named("DEPTH(" + l.name.value + ")")
	}
	return nil
}

// sortByTree completes a key with sort: tree. Two hidden keys go before it: the place
// of the row's record in the tree, and its depth. A failed lookup comes last, as a root.
func (v *view) sortByTree() {
	for _, c := range v.columns.all {
		if c.spec.Sort.value != "tree" || c.bad || c.Area != views.SK || !v.checkTreeKey(c) {
			continue
		}
		const last = 999_999_999
		order := v.addTreeKey(c, "place", views.TreeOrder, last)
		v.Tree = &views.Tree{Label: c.index, Depth: v.addTreeKey(c, "depth", views.Depth, 1)}
		at := slices.IndexFunc(v.Keys, func(key views.SortKey) bool { return key.Column == c.index })
		v.Keys = slices.Insert(v.Keys, at, views.SortKey{Column: order, NoTotal: true}, views.SortKey{Column: v.Tree.Depth, NoTotal: true})
		for i := range v.Columns {
			if v.Order == nil && v.Columns[i].Within > at {
				v.Columns[i].Within += 2
			}
		}
		if len(v.Keys)+len(v.Order) > maxKeys {
			v.errorf(v.At, "a view has at most %d sort keys, of which a tree takes three", maxKeys)
		}
	}
}

func (v *view) checkTreeKey(c *column) bool {
	at := c.spec.Sort.at
	for _, b := range v.branches {
		switch l := b.scope.each; {
		case l == nil || !l.spec.Parent.given():
			v.errorf(at, "sort: tree needs each, with a lookup that has a parent").Hint = "each then counts a record at its own node and at every one above"
			return false
		case b.scope.eachJoin() == nil:
			return false
		case !assignsByRow(b.logic, c.index):
			v.errorf(at, "sort: tree is for a field of lookup %s, and %s reads none", l.name.value, c.Name)
			return false
		}
	}
	if v.Tree != nil {
		v.errorf(at, "a view has only one key with sort: tree")
	}
	return v.Tree == nil
}

// assignsByRow reports whether some logic can give a column different values for the rows of one record.
func assignsByRow(logic []views.Statement, column int) bool {
	return slices.ContainsFunc(logic, func(statement views.Statement) bool {
		switch s := statement.(type) {
		case *views.If:
			return assignsByRow(slices.Concat(s.Then, s.Else), column)
		case *views.Assign:
			return s.Column == column && (s.Value.VariesByRow() || s.Value.Op == views.OpColumn)
		}
		return false
	})
}

// addTreeKey adds a hidden column, and returns its index.
func (v *view) addTreeKey(c *column, name string, of func(*views.Join) *views.Expr, unfound int) int {
	var x *views.Expr
	for _, b := range v.branches {
		x = views.Otherwise(of(b.scope.eachJoin()), views.Integer(unfound))
		b.logic = append(b.logic, &views.Assign{Column: len(v.Columns), Value: x})
	}
	v.Columns = append(v.Columns, views.Column{
		Name: c.Name + " " + name, Type: x.Type, Area: views.SK, Hidden: true, Internal: true, Format: value.Format{Usage: value.Numeral},
	})
	return len(v.Columns) - 1
}
