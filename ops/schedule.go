package ops

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Frequency starts a service at regular times, by the clock on the manager's wall.
type Frequency struct {
	// First is as it was written, CCYYMMDD HH:MM. Every later time is counted from it, so that the 31st survives February.
	First string
	Every int
	// Unit is MIN, H, D, W or M.
	Unit string
	Next time.Time
}

const frequencyLayout = "20060102 15:04"

var frequencyPattern = regexp.MustCompile(`^(\d{8} \d\d?:\d\d) ([1-9]\d{0,3}) ?(MIN|H|D|W|M)$`)

// ParseFrequency reads a first date and time and an interval, as in 20270215 14:00 1D.
func ParseFrequency(text string) (*Frequency, error) {
	if parts := frequencyPattern.FindStringSubmatch(strings.ToUpper(strings.Join(strings.Fields(text), " "))); parts != nil {
		if first, err := time.ParseInLocation(frequencyLayout, parts[1], time.Local); err == nil {
			every, _ := strconv.Atoi(parts[2])
			return &Frequency{First: parts[1], Every: every, Unit: parts[3], Next: first}, nil
		}
	}
	return nil, errors.New(`write a frequency as "20270215 14:00 1D": a real date, a time, and a number of MIN, H, D, W or M (months)`)
}

func (f *Frequency) String() string {
	return fmt.Sprintf("%s %d%s", f.Next.Local().Format(frequencyLayout), f.Every, f.Unit)
}

// movePast skips any times that were missed, so that they are made up by one run.
func (f *Frequency) movePast(now time.Time) {
	first, _ := time.ParseInLocation(frequencyLayout, f.First, now.Location())
	longest := map[string]int64{"MIN": 60, "H": 3600, "D": 25 * 3600, "W": 8 * 24 * 3600, "M": 32 * 24 * 3600}[f.Unit]
	for steps := int((now.Unix() - first.Unix()) / longest / int64(f.Every)); !f.Next.After(now); steps++ {
		switch n := steps * f.Every; f.Unit {
		case "D":
			f.Next = first.AddDate(0, 0, n)
		case "W":
			f.Next = first.AddDate(0, 0, 7*n)
		case "M":
			if f.Next = first.AddDate(0, n, 0); f.Next.Day() != first.Day() {
				f.Next = f.Next.AddDate(0, 0, -f.Next.Day())
			}
		default:
			f.Next = time.Unix(first.Unix()+int64(n)*longest, 0)
		}
	}
}

// Profile is a workload profile: how many agents serve a service, by server and time of day.
type Profile []Shift

// Shift lasts from its time of day until the next shift of the same server, round midnight if need be.
type Shift struct {
	// Server is empty for every server that has no shifts of its own.
	Server string `json:",omitempty"`
	Agents int
	// From is HH:MM:SS.
	From string
}

// MaxAgents is the most agents on one server.
const MaxAgents = 256

var shiftPattern = regexp.MustCompile(`^(?:([^=]+)=)?(\d{1,3})(?:@(\d\d?:\d\d)(:\d\d)?)?$`)

// ParseProfile reads shifts with commas between them, each [SERVER=]N[@HH:MM[:SS]].
func ParseProfile(text string) (Profile, error) {
	var profile Profile
	for item := range strings.SplitSeq(strings.ReplaceAll(text, " ", ""), ",") {
		bad := fmt.Errorf("%q is not a shift: write [SERVER=]N[@HH:MM], with at most %d agents, as in 2@08:00,8@19:00", item, MaxAgents)
		parts := shiftPattern.FindStringSubmatch(item)
		if parts == nil {
			return nil, bad
		}
		agents, _ := strconv.Atoi(parts[2])
		from, err := time.Parse(time.TimeOnly, cmp.Or(parts[3], "00:00")+cmp.Or(parts[4], ":00"))
		if err != nil || agents > MaxAgents {
			return nil, bad
		}
		shift := Shift{parts[1], agents, from.Format(time.TimeOnly)}
		if slices.ContainsFunc(profile, func(s Shift) bool { return s.Server == shift.Server && s.From == shift.From }) {
			return nil, fmt.Errorf("two shifts start at %s", shift.From)
		}
		profile = append(profile, shift)
	}
	slices.SortStableFunc(profile, func(a, b Shift) int { return strings.Compare(a.From, b.From) })
	return profile, nil
}

func (p Profile) String() string {
	items := make([]string, len(p))
	for i, shift := range p {
		items[i] = strconv.Itoa(shift.Agents)
		if shift.Server != "" {
			items[i] = shift.Server + "=" + items[i]
		}
		if shift.From != "00:00:00" {
			items[i] += "@" + strings.TrimSuffix(shift.From, ":00")
		}
	}
	return strings.Join(items, ",")
}

// agents returns how many agents a server should give at a time.
func (p Profile) agents(server string, now time.Time) int {
	shifts := slices.DeleteFunc(slices.Clone(p), func(s Shift) bool { return s.Server != server })
	switch {
	case len(shifts) == 0 && server == "":
		return 0
	case len(shifts) == 0:
		return p.agents("", now)
	}
	current := shifts[len(shifts)-1]
	for _, shift := range shifts {
		if shift.From <= now.Format(time.TimeOnly) {
			current = shift
		}
	}
	return current.Agents
}

// Most returns the most agents that the profile ever asks of one server.
func (p Profile) Most() (most int) {
	for _, shift := range p {
		most = max(most, shift.Agents)
	}
	return most
}

// Crowding returns a warning if that many agents are too many for this machine.
func Crowding(agents int) string {
	if agents <= 2*runtime.NumCPU() {
		return ""
	}
	return fmt.Sprintf("warning: %d agents are more than two for each of this machine's %d processors", agents, runtime.NumCPU())
}
