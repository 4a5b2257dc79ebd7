-- Returns each recent key whose copies differ though the contract gives no
-- reason to prefer one. The same copy always wins, but it may be the wrong one.
<% if test.SharesCopies %>
-- It reads only the newest rows. The conservation test reports the others.
<% endif %>
<< test_header(test) >>

{{ tidemark_test_differing_copies(contract<% if test.SharesCopies %>, newest_only=true<% endif %>) }}
