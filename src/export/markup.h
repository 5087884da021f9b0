/* What SVG and HTML share. */
#pragma once

#include "render/writer.h"

/* The files of src/web, which the build embeds. */
extern const char web_flame_css[], web_flame_js[], web_page_css[], web_page_html[], web_page_js[];

/* Text from anywhere, for an element or a quoted attribute. */
void put_markup(struct writer *out, const char *text);
