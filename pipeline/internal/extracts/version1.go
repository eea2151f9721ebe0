package extracts

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/onepass/onepass/internal/control"
)

// version1Stamp is the stamp of a version 1 manifest. It is frozen: its field names are the stored keys.
type version1Stamp struct {
	File, ID           string
	Share              struct{ Part, Parts int }
	Files              []string
	RunDate            time.Time
	Inputs, References []version1Identity
	Report             *control.Report
}

type version1Identity struct {
	Name, Path, Layout string
	Size               int64
	Checksum           string
	Modified           time.Time
}

// version1Framings names the numbers with which a Layout began.
var version1Framings = map[string]string{"0": "fixed", "1": "variable", "2": "measured", "3": "lines", "4": "csv"}

func readVersion1(text []byte) (stamp, error) {
	var old version1Stamp
	err := json.Unmarshal(text, &old)
	return stamp{File: old.File, Origin: Origin{
		ID: old.ID, Share: Share{Part: old.Share.Part, Parts: old.Share.Parts}, Files: old.Files, RunDate: old.RunDate,
		Inputs: upgradeIdentities(old.Inputs), References: upgradeIdentities(old.References), Report: old.Report,
	}}, err
}

func upgradeIdentities(old []version1Identity) (identities []identity) {
	for _, id := range old {
		framing, rest, _ := strings.Cut(id.Layout, " ")
		identities = append(identities, identity{
			Name: id.Name, Path: id.Path, Layout: version1Framings[framing] + " " + rest, Size: id.Size, Checksum: id.Checksum, Modified: id.Modified,
		})
	}
	return identities
}
