<# The ways in which a field can earn a reason. Each is true on a row that does. #>
<% macro has_fault(check, field) %>
<% if check.Name == "no payload" %>
_payload is null
<% elif check.Name == "payload is no object" %>
_payload is not null and not _is_object
<% elif check.Name == "missing" %>
_raw_<< field.Handle >> is null<% if field.Origin.InPayload %> and _is_object<% endif %>
<% elif check.Name == "unreadable" %>
_raw_<< field.Handle >> is not null and << field.Name|column >> is null
<% elif check.Name == "below min" %>
<< field.Name|column >> < << field.Min|literal >>
<% elif check.Name == "above max" %>
<< field.Name|column >> > << field.Max|literal >>
<% elif check.Name == "not listed" %>
<< field.Name|column >> not in (<< field.Values|literals|join:", " >>)
<% elif check.Name == "no match" %>
not {{ tidemark_matches(<< field.Name|column|jinja >>, << field.PortablePattern|text >>) }}
<% elif check.Name == "epoch is no integer" %>
_raw_<< field.Handle >> is not null and _epoch_<< field.Handle >> is null
<% elif check.Name == "epoch beyond the calendar" %>
_epoch_<< field.Handle >> is not null and << field.Name|column >> is null
<% elif check.Name == "no JSON string" %>
_raw_<< field.Handle >> is not null and _kind_<< field.Handle >> != 'string'
<% elif check.Name == "text beyond the calendar" %>
<< clock_reading(field) >> is not null and << field.Name|column >> is null
<% elif check.Name == "malformed text" %>
_raw_<< field.Handle >> is not null<% if field.Origin.InPayload %> and _kind_<< field.Handle >> = 'string'<% endif %> and
<%- if field.Type|string == "date" %> << field.Name|column >><% else %> << clock_reading(field) >><% endif %> is null
<% elif check.Name == "event too early" %>
<< field.Name|column >> < << field.Contract.EarliestEvent|literal >>
<% elif check.Name == "event too far ahead" %>
<< too_far_ahead(field, field.Contract.Time.MaxAhead.Microseconds) >>
<% else %>
<< check.Unwritten >>
<% endif %>
<% endmacro %>

<% macro clock_reading(field) %>
_wall_<< field.Handle >><% if not field.Zone %> - _offset_<< field.Handle >><% endif %>
<% endmacro %>

<% macro too_far_ahead(field, micros) %>
<% if field.Type|string == "date" %>
<< field.Name|column >> > {{ tidemark_local_date(tidemark_from_micros(tidemark_latest_arrival(feed.contract) ~ ' + << micros >>'), feed.contract.zone) }}
<% else %>
{{ tidemark_micros(<< field.Name|column|jinja >>) }} - {{ tidemark_latest_arrival(feed.contract) }} > << micros >>
<% endif %>
<% endmacro %>
