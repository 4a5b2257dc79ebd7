package scenario

// changedSource takes rows from a source that has the only record of them, just
// where a run needs them: to look a key up, and to build a model again.
func (st *story) changedSource() {
	if !st.c.Source.NoCopy {
		return
	}
	old := st.onTime()
	st.several()
	st.wait(5)
	st.runAfter()
	first := st.onTime()
	st.redeliver(st.onTime())
	st.wait(1)
	st.runAfter()

	// Without its first copy, this one would count a second time.
	st.redeliver(first)
	st.erase(first)
	st.runAfter()
	st.run().Repair = true

	st.erase(old)
	run := st.runAfter()
	run.FullRefresh, run.Select = true, st.modelsAfterLedger()
	st.run().Repair = true
}

// modelsAfterLedger lists the contract's own models and their partials.
func (st *story) modelsAfterLedger() []string {
	_, names := st.dayModels()
	for _, m := range st.c.Models {
		names = append(names, m.Name)
	}
	return names
}
