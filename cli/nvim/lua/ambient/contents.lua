-- Finds what gives a private file away in a buffer's text.

require('ambient.interpreted')()

local lines = require('ambient.lines')
local patterns = require('ambient.patterns')

local api = vim.api

local M = {}

-- A key's armour, or a service account's, is near the top of its file.
---@type ambient.Bound
M.HEAD = { bytes = 4096, lines = 20 }
local KEY_MARKS = {
  'PRIVATE KEY-----',
  'PRIVATE KEY ----',
  'PRIVATE KEY BLOCK-----',
  'AGE-SECRET-KEY-1',
  'PuTTY-User-Key-File-',
}
-- `:TOhtml` writes its page with no event, but names the source in it.
local EXPORT_SOURCE = '\n<title>([^\n]*)</title>\n<meta name="colorscheme"'
M.PATCH_TYPES = { diff = true, git = true, gitcommit = true, gitsendemail = true, mail = true }
local PATCH_HEADER = [[^\%(diff \|+++ \|--- \|\*\*\* \|Index: \)\zs.*]]

--- The top of a file whose text starts at a line of a buffer.
---@param buf integer
---@param first integer
---@return string
function M.head_at(buf, first)
  local last = math.min(api.nvim_buf_line_count(buf), first + M.HEAD.lines - 1)
  local found = first >= 1 and first <= last and lines.fetch(buf, first, last, M.HEAD.bytes) or {}
  return table.concat(found, '\n')
end

---@param head string
---@return boolean
function M.has_key(head)
  for _, key_mark in ipairs(KEY_MARKS) do
    if head:find(key_mark, 1, true) then
      return true
    end
  end
  return false
end

--- The name of the buffer that `:TOhtml` made a page of, if this is the top of one.
---@param head string
---@return string?
function M.export_source(head)
  return head:match(EXPORT_SOURCE)
end

---@param buf integer
---@param first integer
---@param last integer
---@return boolean
function M.patches_private_file(buf, first, last)
  local headers = first <= last and vim.fn.matchbufline(buf, PATCH_HEADER, first, last) or {}
  ---@cast headers { text: string }[]
  for _, header in ipairs(headers) do
    -- A header has one or two names, perhaps quoted, among options and dates.
    for word in header.text:gmatch('[^%s"]+') do
      if patterns.match_name(word) then
        return true
      end
    end
    if patterns.match_name(header.text:match('^[^\t]*')) then
      return true
    end
  end
  return false
end

return M
