/* What SVG and HTML share. */
#pragma once

#include "render/writer.h"

/* The files of src/web, which the build embeds. */
extern const char web_flame_css[], web_flame_js[], web_report_css[], web_report_html[],
	web_report_js[];

/* Text from anywhere, for an element or a quoted attribute. */
void put_markup(struct writer *out, const char *text);
