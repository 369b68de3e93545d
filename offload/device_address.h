#pragma once

// Where mapped host memory lies on the default device, or NULL.
char *device_address(void *mapped_at);
