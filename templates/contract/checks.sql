<</* The ways in which a field can earn a reason. Each is true on a row that does. */>>
<< define "no payload" >>_payload is null<< end >>
<< define "payload is no object" >>_payload is not null and not _is_object<< end >>
<< define "missing" >>_raw_<< .Handle >> is null<< if .Origin.InPayload >> and _is_object<< end >><< end >>
<< define "unreadable" >>_raw_<< .Handle >> is not null and << column .Name >> is null<< end >>
<< define "below min" >><< column .Name >> < << literal .Min >><< end >>
<< define "above max" >><< column .Name >> > << literal .Max >><< end >>
<< define "not listed" >><< column .Name >> not in (<< range $i, $_ := .Values >><< if $i >>, << end >><< literal . >><< end >>)<< end >>
<< define "no match" >>not {{ tidemark_matches(<< (column .Name).Jinja >>, << text .PortablePattern >>) }}<< end >>
<< define "epoch is no integer" >>_raw_<< .Handle >> is not null and _epoch_<< .Handle >> is null<< end >>
<< define "epoch beyond the calendar" >>_epoch_<< .Handle >> is not null and << column .Name >> is null<< end >>
<< define "no JSON string" >>_raw_<< .Handle >> is not null and _kind_<< .Handle >> != 'string'<< end >>
<< define "clock reading" >>_wall_<< .Handle >><< if not .Zone >> - _offset_<< .Handle >><< end >><< end >>
<< define "text beyond the calendar" >><< include "clock reading" . >> is not null and << column .Name >> is null<< end >>
<< define "malformed text" >>
_raw_<< .Handle >> is not null<< if .Origin.InPayload >> and _kind_<< .Handle >> = 'string'<< end >> and
<<- if eq .Type "date" >> << column .Name >><< else >> << include "clock reading" . >><< end >> is null
<< end >>
<< define "event too early" >><< column .Name >> < << literal .Contract.EarliestEvent >><< end >>
<< define "event too far ahead" >>
<< $ahead := .Contract.Time.MaxAhead.Microseconds >>
<< if eq .Type "date" >>
<< column .Name >> > {{ tidemark_local_date(tidemark_from_micros(tidemark_latest_arrival(feed.contract) ~ ' + << $ahead >>'), feed.contract.zone) }}
<< else >>
{{ tidemark_micros(<< (column .Name).Jinja >>) }} - {{ tidemark_latest_arrival(feed.contract) }} > << $ahead >>
<< end >>
<< end >>
