{% set payload_text = << c.PayloadText >> %}
{% set payload = "nullif(" ~ payload_text ~ ", '')" %}
