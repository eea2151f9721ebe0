package ops

import (
	"cmp"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Profile is a workload profile: how many agents serve a service, by server and time of day.
type Profile []Shift

// Shift lasts from its time of day until the next shift of the same server, past midnight if need be.
type Shift struct {
	// Server is empty for every server that has no shifts of its own.
	Server string `json:"Server,omitempty"`
	Agents int    `json:"Agents"`
	// From is HH:MM:SS.
	From string `json:"From"`
}

const midnight = "00:00:00"

// DefaultProfile gives every server one agent, at all times.
var DefaultProfile = Profile{{Agents: 1, From: midnight}}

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
		shift := Shift{Server: parts[1], Agents: agents, From: from.Format(time.TimeOnly)}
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
		if shift.From != midnight {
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

// PeakAgents returns the most agents that the profile ever asks of one server.
func (p Profile) PeakAgents() (most int) {
	for _, shift := range p {
		most = max(most, shift.Agents)
	}
	return most
}

// OverloadWarning returns a warning if that many agents are too many for this machine.
func OverloadWarning(agents int) string {
	if agents <= 2*runtime.NumCPU() {
		return ""
	}
	return fmt.Sprintf("warning: %d agents are more than two for each of this machine's %d processors", agents, runtime.NumCPU())
}
