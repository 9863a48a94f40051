-- Finds the diagnostics under a cursor.

require('ambient.interpreted')()

local lines = require('ambient.lines')

local api = vim.api

local M = {}

local MAX_DIAGNOSTICS = 10
local MAX_MESSAGE_BYTES = 2000
local SEVERITIES = { 'error', 'warning', 'information', 'hint' }
local TOUCHING = { details = true, overlap = true }

---@class ambient.Diagnostic : vim.Diagnostic A copy, whose position follows its text.
---@field is_point? boolean Whether it stands for its whole line. Nil until a cursor comes there.

---@class ambient.Diagnostics Those of one buffer.
---@field marked table<integer, table<integer, ambient.Diagnostic>> By namespace and extmark.
---@field fixed ambient.Diagnostic[] Those with no extmark, which stay where they were put.

--- A buffer's diagnostics. `vim.diagnostic.get()` gives where each was put, and only the extmark that
--- Neovim keeps for it says where edits have taken it.
---@param buf integer
---@return ambient.Diagnostics
function M.of(buf)
  local all = { marked = {}, fixed = {} }
  -- Loading the module takes milliseconds, and until someone has there are none.
  for _, it in ipairs(package.loaded['vim.diagnostic'] and vim.diagnostic.get(buf) or {}) do
    ---@cast it ambient.Diagnostic
    local marks = vim.diagnostic.get_namespace(it.namespace).user_data.location_ns
    local mark = it._extmark_id
    if marks and mark and api.nvim_buf_get_extmark_by_id(buf, marks, mark, {})[1] then
      all.marked[marks] = all.marked[marks] or {}
      all.marked[marks][mark] = it
    else
      all.fixed[#all.fixed + 1] = it
    end
  end
  return all
end

--- Notes whether it was given no width, or lies past the text, where Neovim narrows its extmark.
---@param it ambient.Diagnostic
---@param buf integer
---@param row integer Where it starts now.
local function judge_width(it, buf, row)
  if it.is_point == nil then
    it.is_point = (it.lnum == it.end_lnum and it.col == it.end_col)
      or it.col >= #(api.nvim_buf_get_lines(buf, row, row + 1, false)[1] or '')
      or row + it.end_lnum - it.lnum >= api.nvim_buf_line_count(buf)
  end
end

--- The diagnostics that touch a line now, the worst first.
---@param all ambient.Diagnostics
---@param buf integer
---@param line integer
---@return ambient.Diagnostic[]
function M.on_line(all, buf, line)
  local row, found = line - 1, {}
  for _, it in ipairs(all.fixed) do
    if it.lnum <= row and row <= it.end_lnum then
      judge_width(it, buf, it.lnum)
      found[#found + 1] = it
    end
  end
  for marks, by_mark in pairs(all.marked) do
    for _, mark in ipairs(api.nvim_buf_get_extmarks(buf, marks, { row, 0 }, { row, -1 }, TOUCHING)) do
      local it, details = by_mark[mark[1]], mark[4] or {}
      -- An invalid mark's text has been deleted.
      if it and not details.invalid then
        judge_width(it, buf, mark[2])
        it.lnum, it.col, it.end_lnum, it.end_col =
          mark[2], mark[3], details.end_row, details.end_col
        found[#found + 1] = it
      end
    end
  end
  if found[1] and not vim.diagnostic.is_enabled({ bufnr = buf }) then
    return {}
  end
  table.sort(found, function(a, b)
    return a.severity < b.severity
  end)
  return found
end

--- Those of a line's diagnostics that cover a position. One with no width stands for its line.
---@param candidates ambient.Diagnostic[]
---@param line integer
---@param offset integer
---@return table<ambient.Diagnostic, true>
function M.under(candidates, line, offset)
  local found, count = {}, 0
  for _, it in ipairs(candidates) do
    local started = it.lnum < line - 1 or it.col <= offset
    local ended = it.end_lnum == line - 1 and it.end_col <= offset
    if count < MAX_DIAGNOSTICS and (it.is_point or (started and not ended)) then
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
