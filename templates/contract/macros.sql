{# The contract << contract.Name >>, as its models and tests read it. #}
{% macro tidemark_contract_<< contract.Name >>() %}
    <% for field in contract.DerivedFields %>
    <% if field.Expr %>
    {% set << field.Variable >> -%}
        << field.SQL >>
    {%- endset %}
    <% endif %>
    <% endfor %>
    <% for model in contract.Marts %>
    <% if model.OwnWhere %>
    {% set where_<< model.Name >> -%}
        << all_clauses(model.OwnWhere) >>
    {%- endset %}
    <% endif %>
    <% if model.LookedUpWhere %>
    {% set looked_up_where_<< model.Name >> -%}
        << all_clauses(model.LookedUpWhere) >>
    {%- endset %}
    <% endif %>
    <% endfor %>
    <% for input in contract.InputClauses %>
    {% set clause_<< forloop.Counter0 >> -%}
        << one_clause(input.Clause) >>
    {%- endset %}
    <% endfor %>
    {{ return(tidemark_contract(
        '<< contract.Name >>',
        definition='<< contract.IntakeFingerprint >>',
        <% if contract.Tags %>
        tags=<< contract.AllTags|texts >>,
        <% endif %>
        <% for relation in contract.Renamed %>
        << relation.Role >>='<< relation.Name >>',
        <% endfor %>
        <% if not contract.HasDays %>
        days=none,
        <% endif %>
        <% with source=contract.Source %>
        <% if source.Ref %>
        ref=<< source.Ref|text >>,
        <% else %>
        source=[<< source.Name|text >>, << source.Table|text >>],
        <% endif %>
        <% if source.Payload %>
        payload={
            'column': << source.Payload|column|jinja >>,
            'text': << payload_text(source) >>,
            'document': tidemark_json_document,
            'kind': tidemark_payload_kind,
            'value': tidemark_json_text
        },
        <% endif %>
        <% if source.Partition %>
        partition={'column': << source.Partition.Column|source_column|jinja >>, 'type': '<< source.Partition.Type >>', 'within': << source.Partition.Within|seconds >>, 'is_event': << contract.IsPartitionedByEvent|boolean >>},
        <% endif %>
        <% if source.Retention %>
        retention=<< source.Retention|seconds >>,
        <% endif %>
        <% if source.Mutable %>
        mutable=true,
        <% endif %>
        <% if source.NoCopy %>
        no_copy=true,
        <% endif %>
        <% endwith %>
        <% if contract.InputClauses %>
        clauses=[<% for input in contract.InputClauses %>(<% if input.Field %><< input.Field.Name|text >><% else %>none<% endif %>, clause_<< forloop.Counter0 >>)<< forloop|comma:" " >><% endfor %>],
        <% endif %>
        key=<< contract.Grain.Key|names >>,
        <% if contract.Grain.Unique %>
        unique=<< contract.Grain.Unique|names >>,
        <% endif %>
        event=<< contract.Time.Event.Name|text >>,
        <% if contract.Time.Arrival %>
        arrival=<< contract.Time.Arrival|source_column|jinja >>,
        <% endif %>
        <% if contract.ArrivalForm != "timestamp" %>
        arrival_as='<< contract.ArrivalForm >>',
        arrivals=tidemark_arrivals_of_<< contract.Name >>,
        <% endif %>
        <% if contract.ArrivalForm == "epoch" %>
        epoch_unit=<< contract.Time.ArrivalEpoch.Nanoseconds >>,
        <% endif %>
        zone=<< contract.Time.Zone.String|text >>,
        <% if contract.Time.DayStarts %>
        day_starts=<< contract.Time.DayStarts|seconds >>,
        <% endif %>
        offsets=[<< contract.Offsets.Least|seconds >>, << contract.Offsets.Most|seconds >>],
        safety=<< contract.Time.Safety|seconds >>,
        days_ahead=<< contract.DatesIn(contract.Time.MaxAhead) >>,
        final_after=<< contract.Time.FinalAfter >>,
        reconcile_days=<< contract.Reconcile.Days >>,
        <% if contract.Time.Recheck %>
        recheck=<< contract.Time.Recheck >>,
        <% endif %>
        <% if contract.Delivery.Keep|string == "latest" %>
        keep='latest',
        <% endif %>
        <% if contract.Delivery.Sequence %>
        sequence=<< contract.Delivery.Sequence|names >>,
        <% endif %>
        <% if contract.Delivery.RedeliveryWithin %>
        redelivery={'micros': << contract.Delivery.RedeliveryWithin.Microseconds >>, 'dates': << contract.DatesIn(contract.Delivery.RedeliveryWithin) >>},
        <% endif %>
        <% if contract.Delivery.SameDay %>
        same_day=true,
        earliest=<< contract.Time.Earliest|day_number >>,
        <% endif %>
        <% if contract.Delivery.PreviousKey %>
        previous_key=<< contract.Delivery.PreviousKey|names >>,
        <% endif %>
        <% if contract.Delivery.HasDeletes %>
        kept_on_delete=<< contract.KeptOnDelete|names >>,
        <% endif %>
        <% if contract.CanHold %>
        hold={
            'rows': <% if contract.OnViolation.HoldAbove %><< contract.OnViolation.HoldAbove|fraction >><% else %>none<% endif %>,
            'amount': <% if contract.OnViolation.HoldAmount %><< contract.OnViolation.HoldAmount.Above|fraction >><% else %>none<% endif %>,
            <% if contract.OnViolation.HoldAmount %>
            'weight': << contract.OnViolation.HoldAmount.Field.Name|column|jinja >>,
            <% endif %>
            'min_rows': << contract.OnViolation.MinRows >>,
            'waived': [<% for day in contract.OnViolation.Waived %>'<< day >>'<< forloop|comma:" " >><% endfor %>]
        },
        <% endif %>
        <% if contract.OnViolation.KeepFor %>
        keep_for=<< contract.OnViolation.KeepFor >>,
        <% endif %>
        <% if contract.Owners.Producer %>
        producer=<< contract.Owners.Producer|text >>,
        <% endif %>
        <% if contract.HasWarnings %>
        has_warnings=true,
        <% endif %>
        <% if contract.BillsByDateOn %>
        bills_by_date=target.type in << contract.BillsByDateOn|texts >>,
        <% endif %>
        <% if contract.Stages %>
        << stages(contract.Stages) >>,
        <% endif %>
        raw_values=tidemark_raw_values_of_<< contract.Name >>,
        types=tidemark_types_of_<< contract.Name >>,
        rules=tidemark_rules_of_<< contract.Name >>,
        terms=tidemark_terms_of_<< contract.Name >>,
        fields=[
            <% for field in contract.Fields %>
            << field_record(field) >>,
            <% endfor %>
        ],
        <% if contract.DerivedFields %>
        derived=[
            <% for field in contract.DerivedFields %>
            {'name': << field.Name|text >>, 'column': << field.Name|column|jinja >>, 'depth': << field.Depth >>, <% if field.Lookup %>'lookup': '<< field.Lookup.Name >>'<% else %>'sql': << field.Variable >><% endif %>},
            <% endfor %>
        ],
        <% endif %>
        <% if contract.OwnLookups %>
        lookups=[
            <% for lookup in contract.OwnLookups %>
            << lookup_record(lookup) >>,
            <% endfor %>
        ],
        <% endif %>
        models=[
            <% for model in contract.Marts %>
            << model_record(model) >>,
            <% endfor %>
        ]
    )) }}
{% endmacro %}

<% for model in contract.Marts %>
<% if model.Measures %>
<< figures_of(model) >>

<% endif %>
<% endfor %>
<% for model in contract.SQLModels %>
{# The select << model.Name >>, and what it reads. #}
{% macro tidemark_select_of_<< model.Name >>() %}
    <% if model.Jinja %>
    {% set compiled %}<< model.SelectTokens|join:" " >>{% endset %}
    <% endif %>
    {{ return(<< sql_record(model) >>) }}
{% endmacro %}

<% endfor %>
<% if contract.ArrivalForm != "timestamp" %>
<% include "contract/arrivals.sql" %>

<% endif %>
<% include "contract/rules.sql" %>

{# The intake stores these, so that after a change it can tell which dates are affected. #}
{% macro tidemark_terms_of_<< contract.Name >>() %}
    <% with terms=contract.Terms %>
    {{ return({'meaning': '<< terms.Meaning >>', 'shape': '<< terms.Shape >>', <% if contract.Source.NoCopy %>'no_copy': true, <% endif %>'fields': [
        <% for field in terms.Fields %>
        << field_terms(contract.FieldTerms(forloop.Counter0, field)) >>,
        <% endfor %>
    ]}) }}
    <% endwith %>
{% endmacro %}
<# Two blank lines end the file. Its stamp covers them. #>


