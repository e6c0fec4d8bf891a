"""vim-pi-chat's own scenarios. Each test's name starts with the scenario's."""
