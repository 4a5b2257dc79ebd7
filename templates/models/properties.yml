version: 2

models:
<% for relation in relations %>
<% if not forloop.First %>

<% endif %>
  - name: << relation.Name >>
    description: << relation.Description >>
    config:
      << relation.Config >>
    <% if relation.Tests %>
    << relation.Tests >>
    <% endif %>
    <% if relation.Columns %>
    columns:
      <% for column in relation.Columns %>
      - name: << column.Name >>
        description: << column.Description >>
        <% if column.Own %>
        << column.Own >>
        <% endif %>
      <% endfor %>
    <% endif %>
<% endfor %>
