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
<< if gt (len .Path) 1 >>
<< $value = printf "tidemark_member(%s, %s, '%s')" $value (texts (slice .Path 1)) .Field.StoredType >>
<< end >>
<< if eq .Field.StoredType "json" >>tidemark_json_as_text(<< $value >>)<< else >><< $value >><< end >>
<< end >>

<< define "raw value at" >>
<< if .InPayload >>
nullif({{ tidemark_json_text('_document', << texts .Path >>) }}, '')
<< else if eq .Field.StoredType "string" >>
{{ tidemark_raw_text(<< include "stored value" . >>) }}
<< else if or (gt (len .Path) 1) (eq .Field.StoredType "json") >>
{{ << include "stored value" . >> }}
<< else >>
<< column (index .Path 0) >>
<< end >>
<< end >>

<< define "raw value" >>
<< if .RenamedFrom >>
coalesce(
    << include "raw value at" .Place >>,
    case
        when << if .Origin.InPayload >>_arrival_date<< else >>{{ feed.arrival_date }}<< end >> < << literal .RenamedFrom.Until >>
            then << include "raw value at" .FormerPlace >>
    end
)
<< else >>
<< include "raw value at" .Place >>
<< end >>
<< end >>

<< define "json kind" >>
<< if .RenamedFrom >>
case
    when << include "raw value at" .Place >> is null
        then {{ tidemark_json_kind('_document', << texts .FormerPlace.Path >>) }}
    else {{ tidemark_json_kind('_document', << texts .Place.Path >>) }}
end
<< else >>
{{ tidemark_json_kind('_document', << texts .Place.Path >>) }}
<< end >>
<< end >>

<</* The raw value as any type but a timestamp. An epoch is first read as an integer. */>>
<< define "plain value" >>
<< if .Origin.InPayload >>case when _kind_<< .Handle >> in (<< range $i, $_ := .JSONKinds >><< if $i >>, << end >>'<< . >>'<< end >>) then << end >>
<<- if .IsTakenAsItIs >>_raw_<< .Handle >>
<<- else >>{{ tidemark_<< if .IsText >>parse<< else >>exact<< end >>_<< if .Epoch >>integer<< else >><< .Type >><< end >>('_raw_<< .Handle >>') }}
<<- end >>
<<- if .Origin.InPayload >> end<< end >>
<< end >>

<</* The numbers that a timestamp is made from. */>>
<< define "clock items" >>
<< if .Epoch >>
<< include "plain value" . >> as _epoch_<< .Handle >>
<< else if .IsText >>
{{ tidemark_parse_wall('_raw_<< .Handle >>') }} as _wall_<< .Handle >>,
{{ tidemark_parse_offset('_raw_<< .Handle >>') }} as _offset_<< .Handle >>
<< else >>
{{ tidemark_column_micros('_raw_<< .Handle >>') }} as _wall_<< .Handle >>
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
{{ tidemark_instant('_raw_<< .Handle >>') }}
<< end >>
<< end >>
