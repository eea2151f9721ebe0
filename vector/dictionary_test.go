package vector

import "testing"

func TestAddAllAppendsAnotherDictionary(t *testing.T) {
	d, other := NewDictionary(), NewDictionary()
	d.Add([]byte("cash"))
	other.Add([]byte("stock"))
	other.Add(nil)
	d.AddAll(other)
	d.AddAll(NewDictionary())
	d.Add([]byte("debtors"))
	want := []string{"", "cash", "stock", "", "debtors"}
	if d.Len() != len(want) {
		t.Fatalf("there are %d entries, not %d", d.Len(), len(want))
	}
	for code, text := range want {
		if got := d.Bytes(int32(code)); string(got) != text || cap(got)-len(got) < Slack {
			t.Errorf("entry %d is %q with room for %d, not %q with slack", code, got, cap(got), text)
		}
	}
}
