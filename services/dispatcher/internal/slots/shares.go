package slots

import (
	"cmp"
	"slices"
)

// claim is what one job asks for.
type claim struct {
	kind           *kind
	min, max, held int
	// runsOn is set for a job that runs below its minimum, because that was raised.
	runsOn int
	// spare is set by shares if the minimum does not fit: so many slots are left by the minimums before it.
	spare int
}

// shares gives each claim its minimum, in order, while it fits. It then raises the smallest
// shares together, so they are equal unless a bound, or a lack of slots with the right
// functions, says otherwise. A claim whose minimum does not fit gets nothing new.
func shares(s *supply, claims []claim) []int {
	result := make([]int, len(claims))
	var growing []int
	for i, c := range claims {
		if c.max > 0 && s.take(c.kind, c.min) {
			result[i], growing = c.min, append(growing, i)
		} else if claims[i].spare = s.room(c.kind, c.min); s.take(c.kind, c.runsOn) {
			result[i] = c.runsOn
		}
	}
	// An odd slot stays with whoever has it, or it would cost two rescales.
	slices.SortStableFunc(growing, func(a, b int) int { return cmp.Compare(claims[b].held, claims[a].held) })
	for level := 1; len(growing) > 0; level++ {
		rising := growing[:0]
		for _, i := range growing {
			if c := claims[i]; result[i] >= level || (level <= c.max && s.take(c.kind, 1)) {
				result[i], rising = max(result[i], level), append(rising, i)
			}
		}
		growing = rising
	}
	return result
}
