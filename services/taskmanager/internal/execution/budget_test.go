package execution

import "testing"

func TestTheBudgetIsTightForEveryTaskOnceHalfIsUsed(t *testing.T) {
	budget := NewBudget(100)
	small, large := budget.meter(&Execution{}), budget.meter(&Execution{})
	if small(10) || large(40) {
		t.Error("it is tight with half of it free")
	}
	if !large(41) || !small(10) {
		t.Error("it is not tight with 51 of 100 used")
	}
	if large(0); small(10) {
		t.Error("it is still tight after a task has ended")
	}
	if NewBudget(0).meter(&Execution{})(1 << 40) {
		t.Error("no limit is tight")
	}
}
