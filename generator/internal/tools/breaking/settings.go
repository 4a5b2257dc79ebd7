package breaking

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/tidemark-dev/tidemark/generator/internal/reading/contract"
)

// retiredTag announces that a contract is going to be deleted.
const retiredTag = "retired"

func isRetired(c *contract.Contract) bool { return slices.Contains(c.Tags, retiredTag) }

func (s scope) identity() {
	before, after := s.old, s.new
	s.differ(versionChanged, "version", strconv.Itoa(before.Version), strconv.Itoa(after.Version))
	s.description(before.Description, after.Description)
	s.differ(textChanged, "owners.producer", quoted(before.Owners.Producer), quoted(after.Owners.Producer))
	s.differ(textChanged, "owners.consumer", quoted(before.Owners.Consumer), quoted(after.Owners.Consumer))
	s.differ(either(isRetired(after) && !isRetired(before), contractRetired, settingChanged),
		"tags", set(mapped(before.Tags, quoted)), set(mapped(after.Tags, quoted)))
}

func (s scope) source() {
	before, after := s.old.Source, s.new.Source
	s.differ(sourceChanged, "source.name", quoted(before.Name), quoted(after.Name))
	s.differ(sourceChanged, "source.table", quoted(before.Table), quoted(after.Table))
	// A schema that only follows the source's name has been reported with it.
	if before.Schema != before.Name || after.Schema != after.Name {
		s.differ(sourceChanged, "source.schema", quoted(before.Schema), quoted(after.Schema))
	}
	s.differ(sourceChanged, "source.database", quoted(before.Database), quoted(after.Database))
	s.differ(sourceChanged, "source.ref", quoted(before.Ref), quoted(after.Ref))
	s.differ(sourceChanged, "source.mutable", strconv.FormatBool(before.Mutable), strconv.FormatBool(after.Mutable))
	s.differ(storageChanged, "source.payload", quoted(before.Payload), quoted(after.Payload))
	payloadTypes := map[bool]string{false: "text", true: "json"}
	s.differ(storageChanged, "source.payload_type", payloadTypes[before.PayloadIsJSON], payloadTypes[after.PayloadIsJSON])
	s.differ(settingChanged, "source.retention", period(before.Retention), period(after.Retention))
	s.differ(settingChanged, "source.ignore", set(mapped(before.Ignore, quoted)), set(mapped(after.Ignore, quoted)))

	// A row outside the partition's margin is not read, so declaring one is a promise.
	was, is := cmp.Or(before.Partition, &contract.Partition{}), cmp.Or(after.Partition, &contract.Partition{})
	s.differ(either(after.Partition != nil, promiseTightened, promiseLoosened), "source.partition.column", quoted(was.Column), quoted(is.Column))
	if before.Partition != nil && after.Partition != nil {
		s.differ(storageChanged, "source.partition.type", string(was.Type), string(is.Type))
		s.differ(either(is.Within < was.Within, promiseTightened, promiseLoosened),
			"source.partition.within", contract.FormatDuration(was.Within), contract.FormatDuration(is.Within))
	}
}

func (s scope) grain() {
	before, after := s.old.Grain, s.new.Grain
	s.definition(grainChanged, "grain.description", before.Description, after.Description)
	s.fieldSet(keyChanged, "grain.key", before.Key, after.Key)
	s.fieldSet(grainChanged, "grain.unique", before.Unique, after.Unique)
}

func (s scope) clocks() {
	before, after := s.old.Time, s.new.Time
	s.oneField(eventChanged, "time.event", before.Event, after.Event)
	s.differ(arrivalChanged, "time.arrival", quoted(before.Arrival), quoted(after.Arrival))
	s.differ(zoneChanged, "time.zone", zone(before.Zone), zone(after.Zone))
	s.differ(either(after.Safety < before.Safety, promiseTightened, promiseLoosened),
		"time.safety", contract.FormatDuration(before.Safety), contract.FormatDuration(after.Safety))
	s.differ(either(after.Earliest > before.Earliest, rangeNarrowed, ruleWidened), "time.earliest", before.Earliest.String(), after.Earliest.String())
	s.differ(either(after.MaxAhead < before.MaxAhead, rangeNarrowed, ruleWidened),
		"time.max_ahead", contract.FormatDuration(before.MaxAhead), contract.FormatDuration(after.MaxAhead))
	s.differ(finalityChanged, "time.final_after", days(before.FinalAfter), days(after.FinalAfter))
	s.differ(either(shorter(before.LateWithin, after.LateWithin), promiseTightened, promiseLoosened),
		"time.late_within", period(before.LateWithin), period(after.LateWithin))
	s.differ(checksChanged, "time.max_silence", period(before.MaxSilence), period(after.MaxSilence))
	s.differ(settingChanged, "time.recheck", optionalDays(before.Recheck), optionalDays(after.Recheck))
}

func (s scope) delivery() {
	before, after := s.old.Delivery, s.new.Delivery
	// Rows are deduplicated under every guarantee.
	s.differ(textChanged, "delivery.guarantee", before.Guarantee, after.Guarantee)
	s.differ(winnerChanged, "delivery.keep", string(before.Keep), string(after.Keep))
	s.differ(winnerChanged, "delivery.sequence", fmt.Sprint(contract.FieldNames(before.Sequence)), fmt.Sprint(contract.FieldNames(after.Sequence)))
	s.condition(winnerChanged, "delivery.delete_when", before.DeleteWhen, after.DeleteWhen)
	s.differ(either(shorter(before.RedeliveryWithin, after.RedeliveryWithin), promiseTightened, promiseLoosened),
		"delivery.redelivery_within", period(before.RedeliveryWithin), period(after.RedeliveryWithin))
}

func (s scope) holds() {
	before, after := s.old.OnViolation, s.new.OnViolation
	s.differ(holdChanged, "on_violation.hold_above", optional(before.HoldAbove), optional(after.HoldAbove))
	was, is := cmp.Or(before.HoldAmount, &contract.HoldAmount{}), cmp.Or(after.HoldAmount, &contract.HoldAmount{})
	s.oneField(holdChanged, "on_violation.hold_amount.field", was.Field, is.Field)
	if before.HoldAmount != nil && after.HoldAmount != nil {
		s.differ(holdChanged, "on_violation.hold_amount.above", was.Above.String(), is.Above.String())
	}
	s.differ(holdChanged, "on_violation.min_rows", strconv.Itoa(before.MinRows), strconv.Itoa(after.MinRows))
	s.differ(holdChanged, "on_violation.waived", set(mapped(before.Waived, contract.Day.String)), set(mapped(after.Waived, contract.Day.String)))
	s.differ(settingChanged, "on_violation.keep_for", optionalDays(before.KeepFor), optionalDays(after.KeepFor))
}

// terms are themselves protected, or one change could remove the notice that
// the next would need.
func (s scope) terms() {
	before, after := s.old.Change, s.new.Change
	s.differ(either(after.Notice < before.Notice, termsShortened, termsChanged), "change.notice", days(before.Notice), days(after.Notice))
	s.differ(either(after.Migration < before.Migration, termsShortened, termsChanged), "change.migration", days(before.Migration), days(after.Migration))
	running := before.Effective != nil && plusDays(*before.Effective, before.Migration) > s.today
	advanced := running && (after.Effective == nil || *after.Effective < *before.Effective)
	s.differ(either(advanced, termsShortened, termsChanged), "change.effective", optional(before.Effective), optional(after.Effective))
}

func (s scope) checks() {
	before, after := s.old.Reconcile, s.new.Reconcile
	// These days also bound how far apart two rows can be and still break the grain.
	stricterGrain := len(s.old.Grain.Unique) > 0 && len(s.new.Grain.Unique) > 0 && after.Days > before.Days
	s.differ(either(stricterGrain, holdChanged, checksChanged), "reconcile.days", days(before.Days), days(after.Days))
	s.differ(checksChanged, "reconcile.severity", before.Severity, after.Severity)
	was, is := againstValues(before.Against), againstValues(after.Against)
	for _, key := range []string{"ref", "source", "table", "model", "day", "measures", "tolerance"} {
		s.differ(checksChanged, "reconcile.against."+key, was[key], is[key])
	}
}

func againstValues(against *contract.Against) map[string]string {
	if against == nil {
		return nil
	}
	tolerance := against.Tolerance.String()
	if against.Relative {
		tolerance = against.Tolerance.Shift(2).String() + "%"
	}
	return map[string]string{
		"ref": quoted(against.Ref), "source": quoted(against.Source), "table": quoted(against.Table),
		"model": against.Model.Name, "day": quoted(against.Day), "tolerance": tolerance,
		"measures": set(mapped(against.Measures, func(m contract.AgainstMeasure) string { return m.Measure.Name + ": " + quoted(m.Column) })),
	}
}
