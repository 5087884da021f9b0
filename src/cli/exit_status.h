/* docs/commands.md explains each. */
#pragma once

enum exit_status {
	STATUS_DONE = 0,
	STATUS_NO_RESULT = 1,
	STATUS_USAGE = 2,
	STATUS_DAMAGED = 3,
	STATUS_REGRESSION = 4,
};
