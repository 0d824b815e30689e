/* SPDX-License-Identifier: BSD-3-Clause */

/* Decodes the header codes that mx4_cqe_code() makes. */

#include <netinet/in.h>

#include "mlx4.h"

struct mx_headers
mx4_headers(unsigned int code)
{
	struct mx_headers headers = {
		.fragment = (code & (MX4_CODE_IPV4_FRAGMENT | MX4_CODE_IPV6_FRAGMENT)) != 0,
	};

	if ((code & MX4_CODE_TUNNEL) != 0)
		headers.outer_version = (code & MX4_CODE_OUTER_IPV4) != 0 ? 4 : 6;
	if ((code & MX4_CODE_IPV6) != 0)
		headers.ip_version = 6;
	else if ((code & (MX4_CODE_IPV4 | MX4_CODE_IPV4_FRAGMENT)) != 0)
		headers.ip_version = 4;
	if ((code & MX4_CODE_TCP) != 0)
		headers.ip_protocol = IPPROTO_TCP;
	else if ((code & MX4_CODE_UDP) != 0)
		headers.ip_protocol = IPPROTO_UDP;
	return headers;
}
