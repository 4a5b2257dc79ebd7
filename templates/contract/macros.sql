{# The contract << .Name >>, as its models and tests read it. #}
{% macro tidemark_contract_<< .Name >>() %}
    << range .DerivedFields >>
    << if .Expr >>
    {% set << .Variable >> -%}
        << lines .SQL >>
    {%- endset %}
    << end >>
    << end >>
    << range .Marts >>
    << if .OwnWhere >>
    {% set where_<< .Name >> -%}
        << include "condition" .OwnWhere >>
    {%- endset %}
    << end >>
    << if .LookedUpWhere >>
    {% set looked_up_where_<< .Name >> -%}
        << include "condition" .LookedUpWhere >>
    {%- endset %}
    << end >>
    << end >>
    << range $i, $_ := .InputClauses >>
    {% set clause_<< $i >> -%}
        << include "clause" .Clause >>
    {%- endset %}
    << end >>
    {{ return(tidemark_contract(
        '<< .Name >>',
        definition='<< .IntakeFingerprint >>',
        << if .Tags >>
        tags=<< texts .AllTags >>,
        << end >>
        << range .Renamed >>
        << .Role >>='<< .Name >>',
        << end >>
        << with .Source >>
        << if .Ref >>
        ref=<< text .Ref >>,
        << else >>
        source=[<< text .Name >>, << text .Table >>],
        << end >>
        << if .Payload >>
        payload={
            'column': << (column .Payload).Jinja >>,
            'text': << include "payload text" . >>,
            'document': tidemark_json_document,
            'kind': tidemark_payload_kind
        },
        << end >>
        << with .Partition >>
        partition={'column': << (sourceColumn .Column).Jinja >>, 'type': '<< .Type >>', 'within': << seconds .Within >>, 'is_event': << $.IsPartitionedByEvent >>},
        << end >>
        << if .Retention >>
        retention=<< seconds .Retention >>,
        << end >>
        << if .Mutable >>
        mutable=true,
        << end >>
        << if .NoCopy >>
        no_copy=true,
        << end >>
        << end >>
        << with .InputClauses >>
        clauses=[<< range $i, $_ := . >><< if $i >>, << end >>(<< with .Field >><< text .Name >><< else >>none<< end >>, clause_<< $i >>)<< end >>],
        << end >>
        key=<< names .Grain.Key >>,
        << if .Grain.Unique >>
        unique=<< names .Grain.Unique >>,
        << end >>
        event=<< text .Time.Event.Name >>,
        << if .Time.Arrival >>
        arrival=<< (sourceColumn .Time.Arrival).Jinja >>,
        << end >>
        << if ne .ArrivalForm "timestamp" >>
        arrival_as='<< .ArrivalForm >>',
        arrivals=tidemark_arrivals_of_<< .Name >>,
        << end >>
        << if eq .ArrivalForm "epoch" >>
        epoch_unit=<< .Time.ArrivalEpoch.Microseconds >>,
        << end >>
        zone=<< text .Time.Zone.String >>,
        offsets=[<< seconds .Offsets.Least >>, << seconds .Offsets.Most >>],
        safety=<< seconds .Time.Safety >>,
        days_ahead=<< .DatesIn .Time.MaxAhead >>,
        final_after=<< .Time.FinalAfter >>,
        reconcile_days=<< .Reconcile.Days >>,
        << if .Time.Recheck >>
        recheck=<< .Time.Recheck >>,
        << end >>
        << if eq .Delivery.Keep "latest" >>
        keep='latest',
        << end >>
        << if .Delivery.Sequence >>
        sequence=<< names .Delivery.Sequence >>,
        << end >>
        << with .Delivery.RedeliveryWithin >>
        redelivery={'micros': << .Microseconds >>, 'dates': << $.DatesIn . >>},
        << end >>
        << if .Delivery.SameDay >>
        same_day=true,
        << end >>
        << if .Delivery.DeleteWhen >>
        kept_on_delete=<< names .KeptOnDelete >>,
        << end >>
        << if .CanHold >>
        << with .OnViolation >>
        hold={
            'rows': << with .HoldAbove >><< fraction . >><< else >>none<< end >>,
            'amount': << with .HoldAmount >><< fraction .Above >><< else >>none<< end >>,
            << with .HoldAmount >>
            'weight': << (column .Field.Name).Jinja >>,
            << end >>
            'min_rows': << .MinRows >>,
            'waived': [<< range $i, $_ := .Waived >><< if $i >>, << end >>'<< . >>'<< end >>]
        },
        << end >>
        << end >>
        << if .OnViolation.KeepFor >>
        keep_for=<< .OnViolation.KeepFor >>,
        << end >>
        << if .Owners.Producer >>
        producer=<< text .Owners.Producer >>,
        << end >>
        << if .HasWarnings >>
        has_warnings=true,
        << end >>
        raw_values=tidemark_raw_values_of_<< .Name >>,
        types=tidemark_types_of_<< .Name >>,
        rules=tidemark_rules_of_<< .Name >>,
        terms=tidemark_terms_of_<< .Name >>,
        fields=[
            << range .Fields >>
            << include "field record" . >>,
            << end >>
        ],
        << with .DerivedFields >>
        derived=[
            << range . >>
            {'name': << text .Name >>, 'column': << (column .Name).Jinja >>, 'depth': << .Depth >>, << with .Lookup >>'lookup': '<< .Name >>'<< else >>'sql': << .Variable >><< end >>},
            << end >>
        ],
        << end >>
        << with .OwnLookups >>
        lookups=[
            << range . >>
            << include "lookup record" . >>,
            << end >>
        ],
        << end >>
        models=[
            << range .Marts >>
            << include "model record" . >>,
            << end >>
        ]
    )) }}
{% endmacro %}

<< if ne .ArrivalForm "timestamp" >>
<< include "contract/arrivals.sql" . >>

<< end >>
<< include "contract/rules.sql" . >>

{# The intake stores these, so that after a change it can tell which dates are affected. #}
{% macro tidemark_terms_of_<< .Name >>() %}
    << with .Terms >>
    {{ return({'meaning': '<< .Meaning >>', 'shape': '<< .Shape >>', << if $.Source.NoCopy >>'no_copy': true, << end >>'fields': [
        << range $i, $_ := .Fields >>
        << include "field terms" ($.FieldTerms $i .) >>,
        << end >>
    ]}) }}
    << end >>
{% endmacro %}
<< define "field terms" >>
{'id': '<< .ID >>', 'reading': '<< .Reading >>'
<<- if .Position >>, 'position': << .Position >><< end >>
<<- if .Warns >>, 'warns': true<< end >>
<<- with .Since >>, 'since': << dayNumber . >><< end >>, 'places': [
<<- range $i, $_ := .Places >><< if $i >>, << end >>['<< .ID >>'<< with .Until >>, << dayNumber . >><< end >>]<< end ->>
], 'rules': {
<<- range $i, $_ := .Rules >><< if $i >>, << end >>'<< .Name >>': << if .Values >><< texts .Values >><< else >>'<< .Limit >>'<< end >><< end ->>
} }
<< end >>
<< define "name options" >>
<<- if (column .Name).IsJinja >>, quoted=true<< end >>
<<- if ne .Handle .Name >>, handle='<< .Handle >>'<< end >>
<< end >>
<< define "field record" >>
tidemark_field(<< text .Name >>, '<< .Type >>'<< include "name options" . >>
<<- if .Origin.InPayload >>, keys=[<< range $i, $_ := .Places >><< if $i >>, << end >><< steps .Steps >><< end >>]
<<- else if not .IsPlainColumn >>, stored_in=[
<<- range $i, $_ := .Places >><< if $i >>, << end >>(<< include "stored value" . >>, '<< .Field.StoredType >>')<< end ->>
]<< end >>
<<- if .Sensitive >>, sensitive=true<< end >>
<<- with .Holds >>, holds=<< names . >><< end >>
<<- if .Per >>, per=<< names .Per >><< end >>
<<- if .Round >>, round=[<< .Round >>, tidemark_round_stored]<< end >>
<<- if .MissingValues >>, missing={
    'texts': << include "literals" .MissingTexts >>,
    'typed': << include "literals" .MissingTypedValues >>,
    'raw': << include "literals" .MissingRawValues >>
}<< end >>)
<< end >>
<< define "literals" >>[<< range $i, $_ := . >><< if $i >>, << end >><< (literal .).Jinja >><< end >>]<< end >>
<< define "lookup record" >>
tidemark_lookup(
    '<< .Name >>', '<< .Relation >>', reads=<< text .Reads >>,<< with .DatedBy >> dated_by=<< . >>,<< end >>
    match=[<< range $i, $_ := .Match >><< if $i >>, << end >>(<< (column .Field.Name).Jinja >>, << (column .Column).Jinja >>, '<< .Field.Type >>')<< end >>],
    << with .Valid >>
    valid=(<< (column .From).Jinja >>, << (column .To).Jinja >>, '<< .Type >>'),
    << end >>
    << with .Needs >>
    needs=<< names . >>,
    << end >>
    fields=[
        << range .Fields >>
        {'name': << text .Name >>, 'column': << (column .Name).Jinja >>, 'theirs': << (column (index .Origin.Path 0)).Jinja >>, 'type': '<< .Type >>'},
        << end >>
    ]
)
<< end >>
<< define "columns" >>[<< range $i, $_ := . >><< if $i >>, << end >><< (column .Name).Jinja >><< end >>]<< end >>
<< define "model record" >>
tidemark_model(
    '<< .Name >>', '<< .Kind >>', '<< .Definition >>',
    day=<< (column .Day).Jinja >>
    <<- if .By >>,
    by=<< include "columns" .By >>
    <<- end >>
    <<- if .OwnWhere >>,
    where=where_<< .Name >>,
    filter='<< .OwnWhere.Fingerprint >>'
    <<- end >>
    <<- with .WhereNeeds >>,
    where_needs=<< names . >>
    <<- end >>
    <<- if .HasPeriod >>,
    period='<< .Period >>'
    <<- end >>
    <<- if .Window >>,
    window=<< .Window >>
    <<- end >>
    <<- if .AsOf >>,
    as_of=<< .AsOf >>
    <<- end >>
    <<- with .ValidFrom >>,
    valid_from=<< (column .Name).Jinja >>
    <<- end >>
    <<- with .Derived >>,
    derived=<< names . >>
    <<- end >>
    <<- with .Shown >>,
    shown=<< include "columns" . >>
    <<- end >>
    <<- if .Lookups >>,
    lookups=<< texts .Lookups >>,
    carried=<< names .Carried >>,
    groups=<< include "columns" .Groups >>
    <<- end >>
    <<- if .LookedUpWhere >>,
    looked_up_where=looked_up_where_<< .Name >>
    <<- end >>
    <<- if .Lookback >>,
    lookback=<< .Lookback >>
    <<- end >>
    <<- with .Inherit >>,
    inherit=<< include "inheritance" . >>
    <<- end >>
    <<- if .Consumers >>,
    consumers=<< texts .Consumers >>
    <<- end >>
    <<- if .From >>,
    batch='<< .From.Name >>'
    <<- end >>
    <<- if .SumsPartials >>,
    has_partials=true
    <<- end >>
    <<- if .Measures >>,
    measures=[
        << range .Measures >>
        tidemark_measure(<< text .Name >>, '<< or .Agg "expr" >>'<< with .Field >>, '<< .Type >>'<< end >><< include "name options" . >>),
        << end >>
    ]
    <<- end >>
)
<< end >>
