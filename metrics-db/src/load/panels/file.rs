//! One panel file.

use super::{Machine, NO_FORMULA, Row, Size, template, weighted};
use crate::load::Cause;
use crate::load::yaml::tree::{Node, documents};
use std::collections::HashMap;

/// Keys of a row whose values are not formulas.
const TEXT_KEYS: [&str; 8] =
    ["unit", "units", "xfer", "coherency", "type", "transaction", "tips", "alias"];

fn malformed(node: &Node<'_>, fault: impl std::fmt::Display) -> Cause {
    Cause::Malformed(format!("line {}: {fault}", node.line))
}

fn text_of<'a>(node: &'a Node<'_>, key: &str) -> Option<&'a str> {
    node.get(key)?.text()
}

/// The rows of every metric table in `text`.
pub fn rows(text: &str, machine: &Machine) -> Result<Vec<Row>, Cause> {
    let (mut rows, mut size) = (Vec::new(), Size::default());
    for document in documents(text)? {
        let panel = document.get("Panel Config");
        let panel = panel.ok_or_else(|| malformed(&document, "not a panel: no `Panel Config`"))?;
        let sources = panel.get("data source").map_or(&[][..], Node::items);
        for table in sources.iter().filter_map(|source| source.get("metric_table")) {
            rows.extend(table_rows(table, machine, &mut size)?);
        }
    }
    Ok(rows)
}

fn table_rows(table: &Node<'_>, machine: &Machine, size: &mut Size) -> Result<Vec<Row>, Cause> {
    let id = text_of(table, "id").and_then(|id| id.parse::<u32>().ok());
    let id = id.ok_or_else(|| malformed(table, "a table needs an id such as 201"))?;
    let header = table.get("header").ok_or_else(|| malformed(table, "a table needs a header"))?;
    let Some(metrics) = table.get("metric") else { return Ok(Vec::new()) };
    let range = metrics.get("placeholder_range");
    let range = range.map(|range| placeholder_range(range, machine)).transpose()?;
    let named =
        metrics.pairs().iter().map(|[name, cells]| (name.text().unwrap_or_default(), cells));
    let named = named.filter(|&(name, _)| name != "placeholder_range");
    let by_name: HashMap<_, _> = named.clone().collect();
    let table_id = format!("{}.{}", id / 100, id % 100);
    let mut rows = Vec::new();
    for (number, (name, cells)) in named.enumerate() {
        let row = Row {
            table: table_id.clone(),
            title: text_of(table, "title").unwrap_or_default().into(),
            number,
            name: name.into(),
            unit: text_of(cells, "unit").or(text_of(cells, "units")).unwrap_or_default().into(),
            level: text_of(cells, "coll_level").map(String::from),
            formulas: formulas(table, header, cells, &by_name),
            template: None,
        };
        let times = range.map_or(1, |(_, count)| count.max(1));
        size.add(&row, times).map_err(|fault| malformed(table, fault))?;
        rows.push(row);
    }
    Ok(match range {
        Some((placeholder, count)) => template::repeated(rows, placeholder, count),
        None => rows,
    })
}

/// The placeholder, and how many times a row that holds it is repeated.
fn placeholder_range<'a>(
    range: &'a Node<'_>,
    machine: &Machine,
) -> Result<(&'a str, usize), Cause> {
    let [[placeholder, count]] = range.pairs() else {
        return Err(malformed(range, "a placeholder_range needs one placeholder and its count"));
    };
    let count = count.text().unwrap_or_default();
    let copies = count.parse().ok().or_else(|| Some(machine.variable(count)? as usize));
    let unknown = || malformed(range, format_args!("{count} is not known; give --device"));
    Ok((placeholder.text().unwrap_or_default(), copies.ok_or_else(unknown)?))
}

fn formula_of<'a>(cell: &'a Node<'_>) -> &'a str {
    cell.text().filter(|text| !matches!(*text, "" | "~" | "null")).unwrap_or(NO_FORMULA)
}

/// The cell that holds a row's main value.
fn value_cell<'a>(cells: &'a Node<'a>) -> Option<&'a Node<'a>> {
    cells.get("value").or(cells.get("avg"))
}

/// A row's main formula, with a `WEIGHTED_AVG` of other `rows` written out. A row or a weight that
/// is not there becomes an unknown `$name`, which spoils only this cell.
fn value_formula(cells: &Node<'_>, rows: &HashMap<&str, &Node<'_>>) -> String {
    let formula = value_cell(cells).map_or(NO_FORMULA, formula_of);
    let Some(names) = weighted::parts(formula) else { return formula.into() };
    let part = |name: &str| {
        let cell = rows.get(name).and_then(|cells| value_cell(cells));
        let entry = cells.get("_weighted_avg").and_then(|weights| weights.get(name));
        let weight = entry.and_then(|entry| text_of(entry, "weight_counter"));
        let formula = cell.map_or_else(|| format!("${name}"), |cell| formula_of(cell).into());
        (formula, weight.unwrap_or("$weight_counter"))
    };
    weighted::mean(&names.into_iter().map(part).collect::<Vec<_>>())
}

/// What `pct_of_peak: true` stands for in a row with these cells.
fn percent_of_peak(value: &str, cells: &Node<'_>) -> String {
    match [value, cells.get("peak").map_or(NO_FORMULA, formula_of)] {
        [NO_FORMULA, _] | [_, NO_FORMULA] => NO_FORMULA.into(),
        [value, peak] => format!("100 * ({value}) / ({peak})"),
    }
}

/// Each heading of a row with its formula.
fn formulas(
    table: &Node<'_>,
    header: &Node<'_>,
    cells: &Node<'_>,
    rows: &HashMap<&str, &Node<'_>>,
) -> Vec<(Option<String>, String)> {
    let value = value_formula(cells, rows);
    let is_box_plot = text_of(table, "cli_style") == Some("simple_box");
    let mut formulas = Vec::new();
    for (position, [key, formula]) in cells.pairs().iter().enumerate() {
        let key = key.text().unwrap_or_default();
        if key == "coll_level" || key.starts_with('_') || TEXT_KEYS.contains(&key) {
            continue;
        }
        let is = |word: &str| formula_of(formula).eq_ignore_ascii_case(word);
        let formula = match key {
            "pct_of_peak" | "pop" if is("true") => percent_of_peak(&value, cells),
            "pct_of_peak" | "pop" if is("false") => NO_FORMULA.into(),
            _ if value_cell(cells).is_some_and(|it| std::ptr::eq(it, formula)) => value.clone(),
            _ => formula_of(formula).to_owned(),
        };
        if is_box_plot && key == "expr" {
            formulas.push((None, formula));
        } else {
            let by_position = || header.pairs().get(position + 1)?[1].text();
            let heading = text_of(header, key).or_else(by_position).unwrap_or(key);
            formulas.push((Some(heading.into()), formula));
        }
    }
    formulas
}
