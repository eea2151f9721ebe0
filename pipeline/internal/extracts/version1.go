package extracts

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/onepass/onepass/control"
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
		Inputs: upgradeIdentities(old.Inputs), References: upgradeIdentities(old.References), Report: old.Report, version1: true,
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

// checkEditions is version 1's rule for shares, whose checksums may be of samples. It refuses shares
// between which an input was changed. Samples would miss
// the correction of a few records, and the outputs would then be of neither edition.
// Copies on several machines need not have one time, if all were made before any share began.
func (s site) checkEditions() error {
	for i := range s[0].Inputs {
		newest := slices.MaxFunc(s, func(a, b *run) int { return a.Inputs[i].Modified.Compare(b.Inputs[i].Modified) })
		input := newest.Inputs[i]
		for _, share := range s {
			seen := share.Inputs[i].Modified
			if !seen.IsZero() && seen.Before(input.Modified) && share.Report.Started.Before(input.Modified) {
				return mismatch(share, newest, fmt.Errorf("%s was changed at %s, after share %s began: run that share again "+
					"(if the file was only copied, copy it with its times, as cp -p does)", input.Path, input.Modified.Format(time.RFC3339), share.Share))
			}
		}
	}
	return nil
}

const version1Caution = "These shares were written by an earlier release, which compared large inputs only by samples and times, and did not compare batch dates."
