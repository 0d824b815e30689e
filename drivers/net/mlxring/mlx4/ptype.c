/* SPDX-License-Identifier: BSD-3-Clause */

#include <netinet/in.h>

#include "mlx4.h"

struct mx_headers
mx4_headers(unsigned int class)
{
	struct mx_headers headers = {
		.fragment = (class & (MX4_CLASS_IPV4_FRAGMENT | MX4_CLASS_IPV6_FRAGMENT)) != 0,
	};

	if ((class & MX4_CLASS_TUNNEL) != 0)
		headers.outer_version = (class & MX4_CLASS_OUTER_IPV4) != 0 ? 4 : 6;
	if ((class & MX4_CLASS_IPV6) != 0)
		headers.ip_version = 6;
	else if ((class & (MX4_CLASS_IPV4 | MX4_CLASS_IPV4_FRAGMENT)) != 0)
		headers.ip_version = 4;
	if ((class & MX4_CLASS_TCP) != 0)
		headers.ip_protocol = IPPROTO_TCP;
	else if ((class & MX4_CLASS_UDP) != 0)
		headers.ip_protocol = IPPROTO_UDP;
	return headers;
}
