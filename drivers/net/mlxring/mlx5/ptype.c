/* SPDX-License-Identifier: BSD-3-Clause */

/* Decodes the header codes that desc.h describes. */

#include <netinet/in.h>

#include "mlx5.h"

struct mx_headers
mx5_headers(unsigned int code)
{
	static const uint8_t versions[4] = {
		[MLX5_CQE_L3_HDR_TYPE_IPV4] = 4, [MLX5_CQE_L3_HDR_TYPE_IPV6] = 6};
	static const uint8_t protocols[8] = {
		[MX5_L4_TCP] = IPPROTO_TCP,
		[MX5_L4_UDP] = IPPROTO_UDP,
		[MX5_L4_TCP_EMPTY_ACK] = IPPROTO_TCP,
		[MX5_L4_TCP_ACK] = IPPROTO_TCP,
	};
	const uint8_t outer = (code & MX5_CODE_OUTER_IPV6) != 0 ? 6 : 4;

	return (struct mx_headers){
		.ip_version = versions[MX5_CODE_L3(code)],
		.ip_protocol = protocols[MX5_CODE_L4(code)],
		.fragment = (code & MX5_CODE_FRAGMENT) != 0,
		.outer_version = (code & MX5_CODE_TUNNEL) != 0 ? outer : 0,
	};
}
