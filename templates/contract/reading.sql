<</* How a field gets from its place in the source to its typed value. */>>

<</* These two are Jinja expressions that give SQL. */>>
<< define "payload text" >>
<< if .PayloadIsJSON >>
tidemark_json_as_text(<< (column .Payload).Jinja >>)
<< else >>
tidemark_cast(<< (column .Payload).Jinja >>, 'string')
<< end >>
<< end >>

<< define "stored value" >>
<< $value := (column (index .Path 0)).Jinja >>
<< if .IsNested >>
<< $value = printf "tidemark_member(%s, %s, '%s')" $value (steps (slice .Steps 1)) .Field.StoredType >>
<< end >>
<< if eq .Field.StoredType "json" >>tidemark_json_as_text(<< $value >>)<< else >><< $value >><< end >>
<< end >>

<< define "value at" >>
<< if .InPayload >>
nullif({{ tidemark_json_text('_document', << steps .Steps >>) }}, '')
<< else if eq .Field.StoredType "string" >>
{{ tidemark_raw_text(<< include "stored value" . >>) }}
<< else if or .IsNested (eq .Field.StoredType "json") >>
{{ << include "stored value" . >> }}
<< else >>
<< column (index .Path 0) >>
<< end >>
<< end >>

<</* The same, but null for one of missing_values. A column of times may have no zone, so it is compared by its microseconds. */>>
<< define "raw value at" >>
<< if .Field.MissingValues >>
case
    when << if .Field.IsStoredAsTime >>{{ tidemark_column_micros(<< include "stored value" . >>) }}<< else >><< include "value at" . >><< end >> in (
        << $listed := .Field.MissingRawValues >>
        << range $i, $_ := $listed >>
        << literal . >><< comma $i $listed >>
        << end >>
    ) then null
    else << include "value at" . >>
end
<< else >>
<< include "value at" . >>
<< end >>
<< end >>

<< define "before the rename" >>
<< if .InPayload >>_arrival_date<< else >>{{ feed.arrival_date }}<< end >> < << literal .Until >>
<< end >>

<< define "raw value" >>
<< $places := .Places >>
<< if eq (len $places) 1 >>
<< include "raw value at" (index $places 0) >>
<< else >>
coalesce(
    << range $i, $_ := $places >>
    << if .Until >>
    case
        when << include "before the rename" . >>
            then << include "raw value at" . >>
    end<< comma $i $places >>
    << else >>
    << include "raw value at" . >><< comma $i $places >>
    << end >>
    << end >>
)
<< end >>
<< end >>

<</* The kind of JSON value in the place that gave the raw value. */>>
<< define "json kind" >>
<< $places := .Places >>
<< if eq (len $places) 1 >>
{{ tidemark_json_kind('_document', << steps .Origin.Steps >>) }}
<< else >>
case
    << range $i, $_ := $places >>
    << if comma $i $places >>
    when << if .Until >><< include "before the rename" . >> and << end >><< include "raw value at" . >> is not null
        then {{ tidemark_json_kind('_document', << steps .Steps >>) }}
    << else >>
    else {{ tidemark_json_kind('_document', << steps .Steps >>) }}
    << end >>
    << end >>
end
<< end >>
<< end >>

<</* The raw value as any type but a timestamp. An epoch is first read as an integer. */>>
<< define "plain value" >>
<< if .Origin.InPayload >>case when _kind_<< .Handle >> in (<< range $i, $_ := .JSONKinds >><< if $i >>, << end >>'<< . >>'<< end >>) then << end >>
<<- if .IsTakenAsItIs >>_raw_<< .Handle >>
<<- else if .Round >>{{ tidemark_exact_<< .Type >>('_rounded_<< .Handle >>') }}
<<- else >>{{ tidemark_<< if .IsText >>parse<< else >>exact<< end >>_<< if .Epoch >>integer<< else >><< .Type >><< end >>('_raw_<< .Handle >>') }}
<<- end >>
<<- if .Origin.InPayload >> end<< end >>
<< end >>

<</* A Jinja expression for the field as an amount, from any raw value that looks like one. */>>
<< define "amount" >>
<< if .Round >>
tidemark_exact_decimal('_rounded_<< .Handle >>')
<< else >>
tidemark_<< if .IsText >>parse<< else >>exact<< end >>_decimal('_raw_<< .Handle >>')
<< end >>
<< end >>

<</* A further argument: the type of the one source column that a field comes from. */>>
<< define "known type" >><< if .IsOneColumn >>, tidemark_type_of(feed, << text (index .Origin.Path 0) >>)<< end >><< end >>

<</* The numbers that a timestamp is made from. */>>
<< define "clock items" >>
<< if .Epoch >>
<< include "plain value" . >> as _epoch_<< .Handle >>
<< else if .IsText >>
{{ tidemark_parse_wall('_raw_<< .Handle >>') }} as _wall_<< .Handle >>,
{{ tidemark_parse_offset('_raw_<< .Handle >>') }} as _offset_<< .Handle >>
<< else >>
{{ tidemark_column_micros('_raw_<< .Handle >>'<< include "known type" . >>) }} as _wall_<< .Handle >>
<< end >>
<< end >>

<< define "typed value" >>
<< if ne .Type "timestamp" >>
<< include "plain value" . >>
<< else if .Epoch >>
{{ tidemark_from_epoch('_epoch_<< .Handle >>', '<< epochUnit .Epoch >>') }}
<< else if and .IsText .Zone >>
case
    when _offset_<< .Handle >> is null then {{ tidemark_from_local('_wall_<< .Handle >>', << text .Zone.String >>) }}
    else {{ tidemark_from_epoch('_wall_<< .Handle >> - _offset_<< .Handle >>') }}
end
<< else if .IsText >>
{{ tidemark_from_epoch('_wall_<< .Handle >> - _offset_<< .Handle >>') }}
<< else if .Zone >>
{{ tidemark_from_local('_wall_<< .Handle >>', << text .Zone.String >>) }}
<< else >>
{{ tidemark_instant('_raw_<< .Handle >>'<< include "known type" . >>) }}
<< end >>
<< end >>
