import { html, useState } from "../../lib/preact.js";
import { Field, Form } from "../../ui/form.js";

const DECIMALS = { "": "Detect", ".": "Point: 1,234.5", ",": "Comma: 1.234,5" };
const DATE_FORMATS = ["%d/%m/%Y", "%m/%d/%Y", "%Y%m%d", "epoch", "excel"];
const CHARSETS = ["utf-8", "utf-16", "windows-1252", "iso-8859-2", "shift_jis", "gbk"];
const TIME_ZONES = Intl.supportedValuesOf("timeZone");
const NAMES_AN_OPTION = /decimal|date_format|timezone|charset|sheet/;

/**
 * A form that sends a file. It calls `submit(values, reading)`, where `reading` holds the options
 * that settle an ambiguous file. They stay folded away until a refusal asks for one.
 */
export function FileForm({ submit, children, ...rest }) {
  const [open, setOpen] = useState(false);
  const split = ({ decimal, date_format, timezone, charset, sheet, ...values }) =>
    submit(values, { decimal, date_format, timezone, charset, sheet });
  const onError = (error) => NAMES_AN_OPTION.test(error.message) && setOpen(true);
  return html`
    <${Form} focused submit=${split} onError=${onError} ...${rest}>
      ${children}
      <details open=${open} onToggle=${(event) => setOpen(event.target.open)}>
        <summary>How to read the file</summary>
        <div class="fields">
          <${Field} label="Decimal mark" name="decimal" options=${DECIMALS} />
          <${Field}
            label="Date format"
            name="date_format"
            placeholder="Detect"
            suggestions=${DATE_FORMATS}
            hint="Day first is %d/%m/%Y."
          />
          <${Field}
            label="Time zone"
            name="timezone"
            placeholder="UTC"
            suggestions=${TIME_ZONES}
            hint="For times that name none."
          />
          <${Field} label="Charset" name="charset" placeholder="utf-8" suggestions=${CHARSETS} />
          <${Field} label="Sheet" name="sheet" placeholder="The first with data" />
        </div>
      </details>
    <//>
  `;
}
