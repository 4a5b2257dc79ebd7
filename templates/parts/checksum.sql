{% set checksum = tidemark_checksum('<< c.Definition >>', [
    << c.ChecksumInputs >>
]) %}
