package harness

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"
)

func TestModelFollowsTheRules(t *testing.T) {
	at := func(car, second, speed int64, distance float64) Reading {
		return Reading{Car: car, Speed: speed, Distance: distance, Time: time.Unix(second, 0).UTC()}
	}
	input := []Reading{
		at(1, 100, 80, 500),  // A first reading is only the reference.
		at(2, 100, 99, 0),    // Another car has its own window.
		at(1, 103, 80, 550),  // Exactly the threshold does not fire.
		at(1, 104, 30, 551),  // This does, and the tie goes to the first.
		at(1, 110, 20, 602),  // The first is now exactly on the cut-off.
		at(1, 111, 10, 400),  // Going backwards does not fire.
		at(1, 90, 120, 653),  // A late reading fires, and is evicted at once.
		at(1, 112, 125, 660), // The end of the input fires nothing.
	}
	if got, want := topSpeeds(input), []Reading{input[0], input[2], input[2]}; !slices.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestModelAgreesWithFlink(t *testing.T) {
	lines := func(name string) []string {
		text, err := os.ReadFile(inCases(t, name))
		Must(t, err)
		return WholeLines(string(text))
	}
	var input []Reading
	for _, line := range lines("data/cars.csv")[1:] {
		var r Reading
		var millis int64
		_, err := fmt.Sscanf(line, "%d,%d,%f,%d", &r.Car, &r.Speed, &r.Distance, &millis)
		Must(t, err)
		r.Time = time.UnixMilli(millis).UTC()
		input = append(input, r)
	}
	Must(t, compareReadings(topSpeeds(input), ParseReadings(t, lines("expected/top-speed.jsonl"))))
}

func TestComparisonNoticesOneLostOrRepeatedRow(t *testing.T) {
	want := topSpeeds(driveCars(3, 100))
	reversed := slices.Clone(want)
	slices.Reverse(reversed)
	Must(t, compareReadings(reversed, want))
	for name, got := range map[string][]Reading{"lost": want[1:], "repeated": slices.Concat(want, want[:1])} {
		if compareReadings(got, want) == nil {
			t.Errorf("a %s row went unnoticed", name)
		}
	}
}
