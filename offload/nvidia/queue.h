#pragma once

// Lets run_queued work, once all of the runtime's launches are known to pass through
// stream_for_launch.
void queue_open(void *library);
