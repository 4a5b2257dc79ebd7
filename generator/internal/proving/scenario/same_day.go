package scenario

// sameDay tries the edges of the arrival dates that a run searches under
// delivery.same_day, and then breaks that promise.
func (st *story) sameDay() {
	if !st.c.Delivery.SameDay {
		return
	}
	// The first rows are of an old day, of today, and as far ahead of their arrival as they may be.
	old, plain, ahead := st.late(9), st.onTime(), st.onTime()
	st.happened(ahead, ahead.arrival.Add(st.c.Time.MaxAhead))
	st.correct(old)
	st.run().SkipTests = true
	st.wait(3)
	st.onTime()
	st.run().SkipTests = true
	// The date that this run reaches back to also holds rows of days that it does not touch.
	st.wait(1)
	st.correct(ahead)
	st.run().SkipTests = true
	st.wait(1)
	withdrawn := st.remove(old)
	st.run().SkipTests = true
	// Only a stored row now tells which day is touched.
	st.erase(withdrawn)
	st.wait(1)
	st.run().SkipTests = true
	st.move(plain, 0)
	st.run().Vars[FullHistory] = true
}
