package extracts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/onepass/onepass/store"
)

// arrange makes one site of the shares of an extract, or a site of each whole extract.
func arrange(runs []*run) ([]site, error) {
	if len(runs) == 0 {
		return nil, errors.New("a site has no extract files")
	}
	first := runs[0]
	for _, other := range runs[1:] {
		if err := cmp.Or(first.otherPass(&other.Origin), first.otherOccasion(&other.Origin), first.otherSharing(&other.Origin)); err != nil {
			return nil, mismatch(first, other, err)
		}
	}
	if first.Share.Whole() {
		return eachASite(runs)
	}
	shares, err := inOrder(runs)
	if err != nil {
		return nil, err
	}
	return []site{shares}, nil
}

// checkShares makes sure that a site's shares read the same inputs.
func (s site) checkShares(ctx context.Context, storage store.Storage) error {
	switch {
	case len(s) == 1:
		return nil
	case s[0].version1:
		s[0].Report.Caution(version1Caution)
		return s.checkEditions()
	}
	return s.prove(ctx, storage)
}

// eachASite takes whole extracts, and insists that no two have read the same input.
func eachASite(runs []*run) (sites []site, err error) {
	for i, later := range runs {
		for _, earlier := range runs[:i] {
			if path, found := earlier.commonInput(&later.Origin); found {
				return nil, mismatch(earlier, later, fmt.Errorf("both read %s, which would count twice (if they come from different sites, say --sites)", path))
			}
		}
		sites = append(sites, site{later})
	}
	return sites, nil
}

// inOrder sorts the shares of one extract, and insists on having each once.
func inOrder(runs []*run) (site, error) {
	shares := make(site, runs[0].Share.Parts)
	for _, r := range runs {
		if twin := shares[r.Share.Part-1]; twin != nil {
			return nil, fmt.Errorf("share %s is given twice, as %s and %s", r.Share, twin.path, r.path)
		}
		shares[r.Share.Part-1] = r
	}
	if i := slices.Index(shares, nil); i >= 0 {
		return nil, fmt.Errorf("share %s is missing: only %d of the %d were given", Share{i + 1, len(shares)}, len(runs), len(shares))
	}
	return shares, nil
}

// matchContents checks that another extract is of the same pass, and was given with the same files.
func (r *run) matchContents(other *run) error {
	if err := r.otherPass(&other.Origin); err != nil {
		return mismatch(r, other, err)
	}
	names, others := slices.Sorted(maps.Keys(r.files)), slices.Sorted(maps.Keys(other.files))
	if !slices.Equal(names, others) {
		return mismatch(r, other, fmt.Errorf("a file is missing, as one comes with %s and the other with %s", strings.Join(names, ", "), strings.Join(others, ", ")))
	}
	return nil
}

func doubled(a, b string) error {
	if a == b {
		return fmt.Errorf("%s is given twice", a)
	}
	return fmt.Errorf("%s and %s are the same extract, given twice", a, b)
}

func mismatch(a, b *run, why error) error {
	return fmt.Errorf("%s and %s cannot be formatted together: %w", a.path, b.path, why)
}
