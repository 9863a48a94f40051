-- `:checkhealth ambient`

local M = {}

function M.check()
  local health = vim.health
  health.start('ambient')
  if vim.fn.has('nvim-0.12') == 0 then
    health.error('The plugin needs Neovim 0.12 or later')
    return
  end
  local helper = require('ambient.helper')
  local patterns = require('ambient.patterns')

  local command = vim.fn.exepath(helper.command())
  if command == '' then
    local advice = 'Run `ambient install nvim` again, or set g:ambient_command'
    health.error(('`%s` is not a program'):format(helper.command()), advice)
  else
    health.ok('Program: ' .. command)
  end

  local answer, failure = helper.read()
  if answer then
    health.ok(('A host can read Neovim, through process %d'):format(helper.status.pid))
    health.info('Descriptor: ' .. helper.status.descriptor)
  elseif helper.status.wanted then
    health.error('A host cannot read Neovim: ' .. failure)
  else
    health.warn('Sharing is off', '`:Ambient on` starts it')
  end
  if helper.status.problem then
    health.warn('The helper repaired an update: ' .. helper.status.problem)
  end
  if require('ambient.tree').failure then
    health.warn('An update failed, and emptied the answer: ' .. require('ambient.tree').failure)
  end

  require('ambient.privacy').reload()
  if patterns.mistake then
    health.error('No document is shared: ' .. patterns.mistake, 'See :help g:ambient_private')
  else
    health.ok('Your private patterns: ' .. vim.inspect(vim.g.ambient_private or {}))
  end
end

return M
