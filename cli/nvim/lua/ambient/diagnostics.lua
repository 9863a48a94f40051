-- Finds the diagnostics under a cursor.

require('ambient.interpreted')()

local lines = require('ambient.lines')

local M = {}

local MAX_DIAGNOSTICS = 10
local MAX_MESSAGE_BYTES = 2000
local SEVERITIES = { 'error', 'warning', 'information', 'hint' }

--- The diagnostics that touch a line, the worst first.
---@param buf integer
---@param line integer
---@return vim.Diagnostic[]
function M.on_line(buf, line)
  -- Loading the module takes milliseconds, and until someone has there are none.
  if not package.loaded['vim.diagnostic'] or not vim.diagnostic.is_enabled({ bufnr = buf }) then
    return {}
  end
  local found = vim.diagnostic.get(buf, { lnum = line - 1 })
  table.sort(found, function(a, b)
    return a.severity < b.severity
  end)
  return found
end

--- Those of a line's diagnostics that cover a position. One with no width stands for its line.
---@param candidates vim.Diagnostic[]
---@param line integer
---@param offset integer
---@return table<vim.Diagnostic, true>
function M.under(candidates, line, offset)
  local found, count = {}, 0
  for _, it in ipairs(candidates) do
    local is_point = it.lnum == it.end_lnum and it.col == it.end_col
    local started = it.lnum < line - 1 or it.col <= offset
    local ended = it.end_lnum == line - 1 and it.end_col <= offset
    if count < MAX_DIAGNOSTICS and (is_point or (started and not ended)) then
      found[it], count = true, count + 1
    end
  end
  return found
end

--- A diagnostic's element. Its `user_data` is left out, as that can quote other files.
---@param diagnostic vim.Diagnostic
---@return string fields
---@return string[] text
function M.element(diagnostic)
  local message, cut = lines.clip(tostring(diagnostic.message), MAX_MESSAGE_BYTES)
  local attributes = vim.json.encode({
    severity = SEVERITIES[diagnostic.severity],
    source = type(diagnostic.source) == 'string' and diagnostic.source or nil,
    code = diagnostic.code ~= vim.NIL and diagnostic.code and tostring(diagnostic.code) or nil,
    line = diagnostic.lnum + 1,
    column = diagnostic.col + 1,
    cut = cut or nil,
  })
  return '"role":"Text","subrole":"diagnostic","attributes":' .. attributes,
    { lines.escape(message) }
end

return M
