<# A condition, one clause to a line. Where it does not hold, it is false or null. #>
<% macro all_clauses(condition) %>
<% for clause in condition|clauses %>
<% if not forloop.First %>and <% endif %><< one_clause(clause) >>
<% endfor %>
<% endmacro %>

<% macro one_clause(clause) %>
<% if clause.SQL %>
<< clause.SQL >>
<% elif not clause.Listed %>
<< clause.Column >> is <% if clause.Not %>not <% endif %>null
<% elif clause.MatchesNull %>
(
    << clause.Column >> is null
    or << is_listed(clause) >>
)
<% else %>
<< is_listed(clause) >>
<% endif %>
<% endmacro %>

<% macro is_listed(clause) %>
<% if clause.Listed|length == 1 %>
<< clause.Column >> <% if clause.Not %>!<% endif %>= << clause.Listed.0|literal >>
<% else %>
<< clause.Column >> <% if clause.Not %>not <% endif %>in (
    <% for value in clause.Listed %>
    << value|literal >><< forloop|comma >>
    <% endfor %>
)
<% endif %>
<% endmacro %>
